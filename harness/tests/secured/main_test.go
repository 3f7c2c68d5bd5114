package secured

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"kafkalab/experiments/delivery"
	"kafkalab/experiments/order"
	"kafkalab/harness/cli"
	"kafkalab/harness/internal/cluster"
)

// patience is far more than any step needs.
const patience = time.Minute

// asProgram makes the test binary be kafkalab. The tests of the whole program
// are here, and not with its others, so that they share this package's broker.
const asProgram = "KAFKALAB_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		cli.Main(slices.Concat(order.All, delivery.All)...)
	}
	// librdkafka's HTTP client would send even a request for loopback to a proxy.
	must(0, os.Setenv("no_proxy", cluster.Loopback))
	status := m.Run()
	if err := shared.close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}
