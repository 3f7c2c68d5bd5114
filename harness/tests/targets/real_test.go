//go:build targets && cgo

package targets

// The compat suite on targets that are neither the default Kafka nor doubles of ours. `make test-targets` runs these.

import (
	"testing"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func TestRealMockCluster(t *testing.T) {
	t.Parallel()
	mock, err := kafka.NewMockCluster(3)
	require.NoError(t, err)
	defer mock.Close()
	u := usertest.New(t)
	u.Run(1, "run", "--suite", "compat", "--bootstrap", mock.BootstrapServers(), "--out", "out")

	outcomes := outcomesIn(u, "out")
	for name, outcome := range outcomes {
		assert.Contains(t, []string{"pass", "fail", "skip"}, outcome, name)
	}
	assert.Subset(t, outcomes, map[string]string{
		"order/per-key franz-go": "pass", "order/per-key librdkafka": "pass", "delivery/commit-after librdkafka": "pass",
		// It hangs up on the JoinGroup that franz-go chooses, and knows nothing of aborts.
		"delivery/commit-after franz-go": "fail", "protocol/group-newest-versions none": "fail", "protocol/transaction-abort none": "fail",
	})
}

func TestRealKafka39(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Run(0, "run", "--suite", "compat", "--kafka", "3.9.1", "--client", "franz-go", "--out", "out")
	for _, r := range u.Stored("out").Results {
		if r.Outcome != "pass" {
			assert.Contains(t, r.Reason, "its feature group.version is off", r.Experiment)
		}
	}
}
