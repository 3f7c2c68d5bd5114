package partition

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

func emptyTopic(partitions int) *keyLocations {
	return newKeyLocations(TopicQuestion{Clients: partitioner.Clients, Encoding: keyfile.Text}, partitions)
}

func write(t *testing.T, topic *keyLocations, client string, partitions, keys int) {
	c := clients(t, client)[0]
	for i := range keys {
		key := fmt.Append(nil, "key-", i)
		topic.add(key, int32(c.Partition(key, partitions)))
	}
}

func explanations(r *TopicReport) (names []string) {
	for _, fit := range r.Explanations {
		names = append(names, fmt.Sprint(fit.Hash, "@", fit.Partitions))
	}
	return names
}

func TestExplanations(t *testing.T) {
	type writer struct {
		client           string
		partitions, keys int
	}
	for name, c := range map[string]struct {
		writers []writer
		want    []string
		split   int64
	}{
		"one client":        {[]writer{{"sarama", 12, 1000}}, []string{"fnv1a@12"}, 0},
		"two clients":       {[]writer{{"java", 12, 10_000}, {"librdkafka", 12, 10_000}}, []string{"murmur2@12", "crc32@12"}, 9144},
		"doubled":           {[]writer{{"java", 6, 10_000}, {"java", 12, 10_000}}, []string{"murmur2@6", "murmur2@12"}, 5017},
		"doubled, and idle": {[]writer{{"java", 6, 1000}}, []string{"murmur2@6"}, 0},
		"a few keys":        {[]writer{{"kafkajs-legacy", 12, 5}}, []string{"legacy-murmur2@12"}, 0},
		"one key":           {[]writer{{"java", 12, 1}, {"java", 12, 1}}, nil, 0},
	} {
		topic := emptyTopic(12)
		for _, w := range c.writers {
			write(t, topic, w.client, w.partitions, w.keys)
		}
		report := topic.report()
		require.ElementsMatch(t, c.want, explanations(report), name)
		require.Equal(t, c.split, report.SplitKeys, name)
		require.Equal(t, c.want == nil, report.Unexplained > 0, name)
		require.Equal(t, name == "two clients", len(report.Agreements) > 0, name)
	}
}

func TestARareWriterIsFound(t *testing.T) {
	topic := emptyTopic(50)
	write(t, topic, "java", 50, 20_000)
	write(t, topic, "librdkafka", 50, 6)
	report := topic.report()
	require.Equal(t, []string{"murmur2@50", "crc32@50"}, explanations(report))
	require.Equal(t, "partitioner=murmur2_random", report.Agreements[0].Changes[0].Setting)
	require.Len(t, report.Splits[0].Places, 2)
}

func TestChanceExplainsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, partitions := range []int{2, 3, 12, 100} {
		for _, keys := range []int{3, 30, 3000} {
			topic := emptyTopic(partitions)
			for i := range keys {
				topic.add(fmt.Append(nil, "key-", i), random.Int32N(int32(partitions)))
			}
			// However hot, one key is one coincidence.
			for range 1000 {
				topic.add([]byte("hot"), int32(partitioner.Clients[0].Partition([]byte("hot"), partitions)))
			}
			require.Empty(t, explanations(topic.report()), "%d keys on %d partitions", keys, partitions)
		}
	}
}

func TestOnePartitionLeavesNothingUnexplained(t *testing.T) {
	topic := emptyTopic(1)
	write(t, topic, "java", 1, 100)
	require.Zero(t, topic.report().Unexplained)
}
