package traffic

import (
	"time"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/partitioner"
)

// Topics are those that one client serves: one, unless a run has very many.
// A sink knows their partitions by numbers that run on from one topic to the next.
type Topics struct {
	Names []string
	// each is how many numbers a topic takes.
	each  int32
	index map[string]int32
}

// NewTopics numbers some topics whose partitions all lie below a bound.
func NewTopics(partitions int, names ...string) Topics {
	t := Topics{Names: names, each: int32(partitions), index: map[string]int32{}}
	for i, name := range names {
		t.index[name] = int32(i)
	}
	return t
}

// Numbers is how many there are.
func (t Topics) Numbers() int { return len(t.Names) * int(t.each) }

// Has is false for a partition beyond the bound, which has no number.
func (t Topics) Has(partition int32) bool { return 0 <= partition && partition < t.each }

// Number is that of a partition of one of the topics.
func (t Topics) Number(topic string, partition int32) int32 {
	if len(t.Names) == 1 {
		return partition // librdkafka's reader asks for every record.
	}
	return t.NumberAt(int(t.index[topic]), partition)
}

// NumberAt is Number for the topic at an index of Names.
func (t Topics) NumberAt(topic int, partition int32) int32 { return int32(topic)*t.each + partition }

// Index tells which of Names, and which partition, a number stands for.
func (t Topics) Index(number int32) (topic int, partition int32) {
	return int(number / t.each), number % t.each
}

// Place is the partition that a number stands for.
func (t Topics) Place(number int32) driver.Place {
	topic, partition := t.Index(number)
	return driver.Place{Topic: t.Names[topic], Partition: partition}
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
		w.sticky = make([]stuck, len(w.Topics.Names))
	}
	s := &w.sticky[w.topic()]
	if due-s.since >= stickiness {
		*s = stuck{(s.partition + 1) % int32(w.Partitions), due}
	}
	return w.First + s.partition
}

// stuck is where a topic's records without a key have gone since some time.
type stuck struct {
	partition int32
	since     time.Duration
}
