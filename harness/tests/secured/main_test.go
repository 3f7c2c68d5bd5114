package secured

import (
	"fmt"
	"os"
	"testing"
	"time"

	"kafkalab/harness/internal/cluster"
)

// patience is far more than any step needs.
const patience = time.Minute

// The tests of the whole program are here, and not with its others, so that they share this package's broker.
func TestMain(m *testing.M) {
	// librdkafka's HTTP client would send even a request for loopback to a proxy.
	must(0, os.Setenv("no_proxy", cluster.Loopback))
	status := m.Run()
	if err := shared.close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}
