package traffic

import (
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/partitioner"
)

// Writing is a producer's job.
type Writing struct {
	Topics     Topics
	Partitions int
	// Confined keeps the records to that many partitions from First on, as the rest of the topic's are someone else's.
	Confined bool
	First    int32
	// Producer has been through driver.Resolve.
	client.Producer
	// RequestBytes bounds a Produce, unless one batch is larger.
	BatchBytes, RequestBytes int
	// Transaction is the records in each, if the Producer has a transactional id.
	Transaction int
	// Headers are the same in every record.
	Headers []driver.Header

	turns  int64
	sticky []stickyPartition
}

// NextTopic is the index of the topic for a producer's next span. They take turns.
func (w *Writing) NextTopic() int {
	w.turns++
	return w.topic()
}

func (w *Writing) topic() int { return int((w.turns - 1) % int64(len(w.Topics.Names))) }

// Confine chooses a Confined producer's partition of the topic whose turn it is, for a library that takes no partitioner of ours.
func (w *Writing) Confine(key []byte, due time.Duration) int32 {
	const stickiness = 10 * time.Millisecond // The default of librdkafka's sticky.partitioning.linger.ms.
	if key != nil {
		return w.First + int32(partitioner.Murmur2.Sum(key)%uint32(w.Partitions))
	}
	if w.sticky == nil {
		w.sticky = make([]stickyPartition, len(w.Topics.Names))
	}
	s := &w.sticky[w.topic()]
	if due-s.since >= stickiness {
		*s = stickyPartition{(s.partition + 1) % int32(w.Partitions), due}
	}
	return w.First + s.partition
}

// stickyPartition is where a topic's records without a key have gone since some time.
type stickyPartition struct {
	partition int32
	since     time.Duration
}
