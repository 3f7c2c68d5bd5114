package broken

// Defects in writing, keeping and reading records.

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func acknowledgesAndDrops() []rewrite {
	return onExchange(func(request *kmsg.ProduceRequest) func(*kmsg.ProduceResponse) {
		var acks []kmsg.ProduceResponseTopic
		for _, topic := range request.Topics {
			ack := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, p := range topic.Partitions {
				ack.Partitions = append(ack.Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition})
			}
			acks = append(acks, ack)
		}
		request.Topics = nil
		return func(response *kmsg.ProduceResponse) { response.Topics = acks }
	})
}

func acknowledgesWrongOffsets() []rewrite {
	return onResponse(func(response *kmsg.ProduceResponse) {
		eachAck(response, func(ack *kmsg.ProduceResponseTopicPartition) { ack.BaseOffset++ })
	})
}

func forgetProducer(b *batch) { b.ProducerID, b.ProducerEpoch, b.FirstSequence = -1, -1, -1 }

func ignoresSequenceNumbers() []rewrite { return onWrite(forgetProducer) }

func duplicates() []rewrite {
	return onWrite(func(b *batch) {
		forgetProducer(b) // Or the broker would refuse the next batch's sequence number.
		for _, again := range b.records {
			b.LastOffsetDelta++
			again.OffsetDelta = b.LastOffsetDelta
			b.records = append(b.records, again)
		}
	})
}

func reorders() []rewrite {
	return onRead(func(batches []*batch) {
		records := recordsOf(batches...)
		first, last := records[0], records[len(records)-1]
		first.Key, first.Value, last.Key, last.Value = last.Key, last.Value, first.Key, first.Value
	})
}

func dropsKeys() []rewrite {
	return onWrite(func(b *batch) {
		for _, r := range recordsOf(b) {
			r.Key = nil
		}
	})
}

// corruptsValues leaves the start of a value alone, where the record's number is.
func corruptsValues() []rewrite {
	return onRead(func(batches []*batch) {
		for _, r := range recordsOf(batches...) {
			r.Value[len(r.Value)-1] ^= 1
		}
	})
}

func skipsARecord() []rewrite {
	return onRead(func(batches []*batch) {
		for _, b := range batches {
			b.records = slices.DeleteFunc(b.records, func(r kmsg.Record) bool { return b.offsetOf(r) == 70 })
		}
	})
}

func ignoresTimestamps() []rewrite {
	const earliest = -2
	return onRequest(func(request *kmsg.ListOffsetsRequest) {
		for _, topic := range request.Topics {
			for i, p := range topic.Partitions {
				if p.Timestamp > 0 {
					topic.Partitions[i].Timestamp = earliest
				}
			}
		}
	})
}

// compactsAwayTheLatest hides k0's last record once the cleaner has made it the first of the log.
func compactsAwayTheLatest() []rewrite {
	return onRead(func(batches []*batch) {
		first := batches[0]
		if len(first.records) > 0 && first.offsetOf(first.records[0]) > 0 && string(first.records[0].Key) == "k0" {
			first.records = first.records[1:]
		}
	})
}

func writesWhatItRefuses() []rewrite {
	return onExchange(func(request *kmsg.ProduceRequest) func(*kmsg.ProduceResponse) {
		var code int16
		editProduced(request, func(b *batch) {
			if b.records[0].Key == nil {
				b.records[0].Key, code = []byte("none"), kerr.InvalidRecord.Code
			}
		})
		return func(response *kmsg.ProduceResponse) {
			eachAck(response, func(ack *kmsg.ProduceResponseTopicPartition) { ack.ErrorCode = cmp.Or(ack.ErrorCode, code) })
		}
	})
}

// ignoresTheMinimumISR relies on Kafka checking the minimum only for acks=all.
func ignoresTheMinimumISR() []rewrite {
	return onRequest(func(request *kmsg.ProduceRequest) { request.Acks = 1 })
}
