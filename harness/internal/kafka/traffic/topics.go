package traffic

import (
	"kafkalab/harness/internal/kafka/driver"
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
