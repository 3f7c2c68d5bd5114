package batch

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/traffic"
)

const (
	firstWithTopicID = 13
	// newestProduce is the newest version that directRequest can write.
	newestProduce = 13
)

// directRequest is a Produce that encodes its batches straight into franz-go's
// send buffer. kmsg's own would copy them there, which costs as much as encoding them.
type directRequest struct {
	// ProduceRequest has all but the topics.
	*kmsg.ProduceRequest
	route route
	// batches are sorted by topic.
	batches []*pendingBatch
	work    *traffic.Stopwatch
	// encoded, unless nil, is signalled once the request has its place on the connection.
	encoded chan struct{}
}

func (*directRequest) MaxVersion() int16 { return newestProduce }

func (r *directRequest) AppendTo(wire []byte) []byte {
	defer signal(r.encoded)
	defer r.work.Stop(r.work.Start())
	appendNull, appendString, appendCount := kbin.AppendNullableString, kbin.AppendString, kbin.AppendArrayLen
	var noTags []byte
	if r.IsFlexible() {
		appendNull, appendString, appendCount, noTags = kbin.AppendCompactNullableString, kbin.AppendCompactString, kbin.AppendCompactArrayLen, []byte{0}
	}
	topics := 0
	for range r.byTopic {
		topics++
	}
	wire = appendCount(kbin.AppendInt32(kbin.AppendInt16(appendNull(wire, nil), r.Acks), r.TimeoutMillis), topics)
	for topic, batches := range r.byTopic {
		if r.Version >= firstWithTopicID {
			wire = kbin.AppendUuid(wire, topic.id)
		} else {
			wire = appendString(wire, topic.name)
		}
		wire = appendCount(wire, len(batches))
		for _, p := range batches {
			wire = appendCount(kbin.AppendInt32(wire, p.partition.number), p.size) // Bytes are counted as an array's items are.
			wire = append(p.appendTo(wire, p.sequence), noTags...)
		}
		wire = append(wire, noTags...)
	}
	return append(wire, noTags...)
}

func (r *directRequest) byTopic(yield func(topicRef, []*pendingBatch) bool) {
	for rest := r.batches; len(rest) > 0; {
		topic, n := rest[0].partition.topic, 1
		for n < len(rest) && rest[n].partition.topic == topic {
			n++
		}
		if !yield(r.route.topics[topic], rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

// copied is the same request as kmsg's own type, the only one that franz-go will send without awaiting an answer.
func (r *directRequest) copied(buffer []byte) (_ *kmsg.ProduceRequest, grown []byte) {
	defer r.work.Stop(r.work.Start())
	r.Topics, buffer = r.Topics[:0], buffer[:0]
	for ref, batches := range r.byTopic {
		topic := kmsg.ProduceRequestTopic{Topic: ref.name, TopicID: ref.id}
		for _, p := range batches {
			buffer = p.appendTo(buffer, p.sequence)
			topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: p.partition.number, Records: buffer[len(buffer)-p.size:]})
		}
		r.Topics = append(r.Topics, topic)
	}
	return r.ProduceRequest, buffer
}

// signal never waits: a signal that is still pending stands for this one too.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
