package franz

import "github.com/twmb/franz-go/pkg/kgo"

// confined is franz-go's sticky key partitioner, shown only count partitions from first on.
type confined struct {
	first, count int
	sticky       kgo.TopicPartitioner
}

func (c confined) ForTopic(topic string) kgo.TopicPartitioner {
	c.sticky = kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	return c
}

// RequiresConsistency has franz-go number all the partitions, and not just those that have a leader.
func (confined) RequiresConsistency(*kgo.Record) bool { return true }

func (c confined) Partition(r *kgo.Record, _ int) int {
	return c.first + c.sticky.Partition(r, c.count)
}

func (c confined) OnNewBatch() { c.sticky.(kgo.TopicPartitionerOnNewBatch).OnNewBatch() }
