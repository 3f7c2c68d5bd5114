package usage

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/experiments/compaction"
	"kafkalab/experiments/delivery"
	"kafkalab/experiments/group"
	"kafkalab/experiments/operations"
	"kafkalab/experiments/order"
	"kafkalab/experiments/protocol"
	"kafkalab/experiments/replication"
	"kafkalab/harness/internal/run"
)

// A hosted runner has 14 GB free, of which a run may take a quarter.
func TestTheNightlyRunFitsASmallDisk(t *testing.T) {
	const cores = 4
	catalogue := slices.Concat(compaction.All, delivery.All, group.All, operations.All, order.All, protocol.All, replication.All)
	jobs := run.Plan(catalogue, []string{"franz-go", "librdkafka"}, 10, nil)
	require.Less(t, run.MostAtOnce(jobs, 3*cores), int64(14e9/4))
}
