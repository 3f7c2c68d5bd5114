package partition

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/partition/keyfile"
)

func TestLiveVerdicts(t *testing.T) {
	java, keys := clients(t, "java")[0], []keyfile.Key{keyOf("foobar"), keyOf(""), {}}
	failed := driver.Receipt{Err: errors.New("timed out")}
	for want, receipts := range map[check.Outcome][]driver.Receipt{
		check.Pass:         {{Partition: 6}, {Partition: 9}, {Partition: 1}},
		check.Fail:         {{Partition: 2}, {Partition: 9}, failed},
		check.Inconclusive: {{Partition: 6}, failed, {Partition: 1}},
	} {
		result := judge(java, 12, keys, receipts)
		require.Equal(t, want, outcomeOf([]LiveCheck{result}))
		if want == check.Fail {
			require.Equal(t, "foobar went to partition 2, not 6", result.Problems[0])
		}
	}
	onlyNil := judge(java, 12, []keyfile.Key{{}}, []driver.Receipt{{}})
	require.Equal(t, check.Inconclusive, outcomeOf([]LiveCheck{onlyNil}))
}

func TestLiveKeepsABoundedNumberOfDistinctKeys(t *testing.T) {
	live, err := NewLive(Question{Clients: clients(t, "java", "franz-go"), Partitions: 3}, map[string]driver.Library{driver.Franz: franz.Library{}})
	require.NoError(t, err)
	for _, key := range []keyfile.Key{{}, keyOf(""), {}, keyOf("")} {
		live.Add(key)
	}
	require.Len(t, live.keys, 2)
	require.Nil(t, live.keys[0].Bytes)
	require.NotNil(t, live.keys[1].Bytes)
	for i := range mostLiveKeys {
		live.Add(keyOf(fmt.Sprint(i)))
	}
	require.Equal(t, mostLiveKeys, len(live.keys))
	require.True(t, live.report.Truncated)
}
