package broken

// The means that defects are made with.

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/proxy"
)

type rewrite struct {
	api    kmsg.Key
	change proxy.Rewrite
}

// off decodes and encodes the same messages, and changes nothing.
func (r rewrite) off() rewrite {
	return rewrite{r.api, func(kmsg.Request) func(kmsg.Response) { return func(kmsg.Response) {} }}
}

// onExchange may change a request, and returns what changes its response.
func onExchange[Request kmsg.Request, Response kmsg.Response](change func(Request) func(Response)) []rewrite {
	var none Request
	return []rewrite{{kmsg.Key(none.Key()), func(request kmsg.Request) func(kmsg.Response) {
		amend := change(request.(Request))
		return func(response kmsg.Response) { amend(response.(Response)) }
	}}}
}

func onRequest[Request kmsg.Request](change func(Request)) []rewrite {
	return onExchange(func(request Request) func(kmsg.Response) {
		change(request)
		return func(kmsg.Response) {}
	})
}

func onResponse[Response kmsg.Response](change func(Response)) []rewrite {
	var none Response
	return []rewrite{{kmsg.Key(none.Key()), func(kmsg.Request) func(kmsg.Response) {
		return func(response kmsg.Response) { change(response.(Response)) }
	}}}
}

// onWrite changes each batch on its way to the log.
func onWrite(change func(*batch)) []rewrite {
	return onRequest(func(request *kmsg.ProduceRequest) { editProduced(request, change) })
}

func editProduced(request *kmsg.ProduceRequest, change func(*batch)) {
	for _, topic := range request.Topics {
		for i, p := range topic.Partitions {
			topic.Partitions[i].Records = editBatches(p.Records, func(batches []*batch) { change(batches[0]) })
		}
	}
}

func eachAck(response *kmsg.ProduceResponse, change func(*kmsg.ProduceResponseTopicPartition)) {
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			change(&topic.Partitions[i])
		}
	}
}

// onFetched changes what a fetch brings from each partition.
func onFetched(change func(*kmsg.FetchResponseTopicPartition)) []rewrite {
	return onResponse(func(response *kmsg.FetchResponse) {
		for _, topic := range response.Topics {
			for i := range topic.Partitions {
				change(&topic.Partitions[i])
			}
		}
	})
}

// onRead is onFetched for the batches, of which there is at least one.
func onRead(change func([]*batch)) []rewrite {
	return onFetched(func(p *kmsg.FetchResponseTopicPartition) { p.RecordBatches = editBatches(p.RecordBatches, change) })
}

// onCommitted changes each offset that a group is told it has committed.
func onCommitted(change func(group string, offset *int64)) []rewrite {
	return onResponse(func(response *kmsg.OffsetFetchResponse) {
		for _, group := range response.Groups {
			for _, topic := range group.Topics {
				for i := range topic.Partitions {
					change(group.Group, &topic.Partitions[i].Offset)
				}
			}
		}
	})
}

// batch is a record batch with its records decoded.
type batch struct {
	kmsg.RecordBatch
	records []kmsg.Record
}

func (b *batch) offsetOf(r kmsg.Record) int64 { return b.FirstOffset + int64(r.OffsetDelta) }

func recordsOf(batches ...*batch) (records []*kmsg.Record) {
	for _, b := range batches {
		for i := range b.records {
			records = append(records, &b.records[i])
		}
	}
	return records
}

// Places in an encoded batch.
const (
	lengthAt, lengthEnd = 8, 12
	crcAt, crcEnd       = 17, 21
	codecBits           = 7
)

// editBatches leaves out a last batch that is cut short, as a client would.
func editBatches(encoded []byte, change func([]*batch)) []byte {
	var batches []*batch
	for b := new(batch); b.ReadFrom(encoded) == nil; b = new(batch) {
		b.records = must(kfake.BatchRecords(b.RecordBatch))
		batches, encoded = append(batches, b), encoded[lengthEnd+b.Length:]
	}
	if len(batches) == 0 {
		return encoded
	}
	change(batches)
	var edited []byte
	for _, b := range batches {
		edited = append(edited, b.encode()...)
	}
	return edited
}

// compressors are in the order of their codes. That for no compression is nil.
var compressors = []kgo.Compressor{
	nil, must(kgo.DefaultCompressor(kgo.GzipCompression())), must(kgo.DefaultCompressor(kgo.SnappyCompression())),
	must(kgo.DefaultCompressor(kgo.Lz4Compression())), must(kgo.DefaultCompressor(kgo.ZstdCompression())),
}

func (b *batch) encode() []byte {
	b.NumRecords, b.Records = int32(len(b.records)), nil
	for _, r := range b.records {
		r.Length = 0 // Which takes one byte.
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		b.Records = r.AppendTo(b.Records)
	}
	if compressor := compressors[b.Attributes&codecBits]; compressor != nil {
		b.Records, _ = compressor.Compress(new(bytes.Buffer), b.Records)
	}
	encoded := b.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthAt:], uint32(len(encoded)-lengthEnd))
	binary.BigEndian.PutUint32(encoded[crcAt:], crc32.Checksum(encoded[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded
}
