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

// directRequest is a Produce for one topic that encodes its batches straight into franz-go's
// send buffer. kmsg's own would copy them there, which costs as much as encoding them.
type directRequest struct {
	// ProduceRequest has all but the partitions.
	*kmsg.ProduceRequest
	flight []*parcel
	work   *traffic.Stopwatch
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
	wire = appendCount(kbin.AppendInt32(kbin.AppendInt16(appendNull(wire, nil), r.Acks), r.TimeoutMillis), 1)
	if topic := &r.Topics[0]; r.Version >= firstWithTopicID {
		wire = kbin.AppendUuid(wire, topic.TopicID)
	} else {
		wire = appendString(wire, topic.Topic)
	}
	wire = appendCount(wire, len(r.flight))
	for _, p := range r.flight {
		wire = appendCount(kbin.AppendInt32(wire, p.partition.number), p.size) // Bytes are counted as an array's items are.
		wire = append(p.appendTo(wire, p.sequence), noTags...)
	}
	return append(append(wire, noTags...), noTags...)
}

// copied is the same request as kmsg's own type, the only one that franz-go will send without awaiting an answer.
func (r *directRequest) copied(buffer []byte) (_ *kmsg.ProduceRequest, grown []byte) {
	defer r.work.Stop(r.work.Start())
	topic := &r.Topics[0]
	topic.Partitions, buffer = topic.Partitions[:0], buffer[:0]
	for _, p := range r.flight {
		buffer = p.appendTo(buffer, p.sequence)
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: p.partition.number, Records: buffer[len(buffer)-p.size:]})
	}
	return r.ProduceRequest, buffer
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
