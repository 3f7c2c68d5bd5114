package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

// Places in a record batch of format 2.
const (
	// The batch's length counts from lengthEnd, and its checksum covers all from checksumEnd.
	lengthEnd   = 12
	checksumEnd = 21
	headerSize  = 61

	magic = 2
	// mostFraming is what a record takes beside its key and value.
	mostFraming = 21
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// batch describes one partition's records. A value follows from its stamp, so no byte of it
// is written before the batch is sent, and then only once: memory is slower than encoding.
type batch struct {
	source *traffic.Source
	// tail follows each value: the headers, with their count.
	tail    []byte
	spans   []traffic.Span
	records int
	// keys has each record's key behind a byte with its length, if the source is keyed.
	keys []byte
	// size is the bytes that appendTo gives.
	size   int
	opened time.Time

	// packed is the records, once they have been compressed.
	packed []byte
	codec  kgo.CompressionCodecType
}

func (b *batch) reset(source *traffic.Source, tail []byte, now time.Time) {
	*b = batch{source: source, tail: tail, spans: b.spans[:0], keys: b.keys[:0], packed: b.packed[:0], size: headerSize, opened: now}
}

func tailOf(headers []driver.Header) []byte {
	tail := binary.AppendVarint(nil, int64(len(headers)))
	for _, header := range headers {
		tail = kbin.AppendVarintBytes(kbin.AppendVarintString(tail, header.Key), header.Value)
	}
	return tail
}

// room is how many more records surely fit in a size. An empty batch takes one of any size.
func (b *batch) room(limit, recordSize int) int {
	fit := (limit - b.size) / (recordSize + mostFraming + len(b.tail) - 1)
	if b.records == 0 {
		return max(fit, 1)
	}
	return fit
}

func varintSize(n int) int { return (bits.Len64(uint64(n<<1^n>>63)|1) + 6) / 7 }

// alike is how many records from an offset delta on surely have the same framing: a delta of one width, and a value of one size.
func (b *batch) alike(delta int) int {
	if b.source.Varies() {
		return 1
	}
	return 1<<(7*varintSize(delta)-1) - delta
}

// recordLength leaves out the length itself. A null key has a size of -1.
func (b *batch) recordLength(delta, keySize, valueSize int) int {
	const attributesAndTime = 2
	return attributesAndTime + len(b.tail) + varintSize(delta) + varintSize(keySize) + max(keySize, 0) + varintSize(valueSize) + valueSize
}

// add takes records without a key, or one record with its key. They share the batch's timestamp.
func (b *batch) add(span traffic.Span, key []byte) {
	keySize := -1
	if key != nil {
		b.keys, keySize = append(append(b.keys, byte(len(key))), key...), len(key)
	}
	for left := span.Count; left > 0; {
		n, length := min(left, b.alike(b.records)), b.recordLength(b.records, keySize, b.source.SizeOf(span.At(span.Count-left)))
		b.size, b.records, left = b.size+n*(varintSize(length)+length), b.records+n, left-n
	}
	if last := len(b.spans) - 1; last >= 0 && b.spans[last].Precedes(span.Stamp) {
		b.spans[last].Count += span.Count
	} else {
		b.spans = append(b.spans, span)
	}
}

func (b *batch) appendRecords(wire []byte) []byte {
	delta, keys := 0, b.keys
	for _, span := range b.spans {
		for span.Count > 0 {
			var key []byte
			n := min(span.Count, b.alike(delta))
			if len(keys) > 0 {
				end := 1 + int(keys[0])
				key, keys, n = keys[1:end], keys[end:], 1
			}
			wire = b.appendAlike(wire, delta, key, traffic.Span{Stamp: span.Stamp, Count: n})
			delta, span = delta+n, traffic.Span{Stamp: span.At(n), Count: span.Count - n}
		}
	}
	return wire
}

// appendAlike writes the first record's framing in full, and copies it for the others.
func (b *batch) appendAlike(wire []byte, delta int, key []byte, span traffic.Span) []byte {
	start, keySize, valueSize := len(wire), len(key), b.source.SizeOf(span.Stamp)
	if key == nil {
		keySize = -1
	}
	wire = append(binary.AppendVarint(wire, int64(b.recordLength(delta, keySize, valueSize))), 0, 0)
	deltaAt := len(wire) - start
	wire = append(binary.AppendVarint(binary.AppendVarint(wire, int64(delta)), int64(keySize)), key...)
	wire = binary.AppendVarint(wire, int64(valueSize))

	valueAt := len(wire) - start
	size := valueAt + valueSize + len(b.tail)
	wire = slices.Grow(wire, span.Count*size-valueAt)[:start+span.Count*size]
	records := wire[start:]
	copy(records[valueAt+valueSize:], b.tail)
	// A value has at least a stamp, so a short framing can be stored at that length: the value then overwrites the rest.
	short, isShort := [traffic.StampSize]byte(records), valueAt <= traffic.StampSize && len(b.tail) == 1
	for i := 1; i < span.Count; i++ {
		record := records[i*size:][:size]
		if isShort {
			*(*[traffic.StampSize]byte)(record), record[size-1] = short, b.tail[0]
		} else {
			copy(record, records[:valueAt])
			copy(record[valueAt+valueSize:], b.tail)
		}
		binary.PutUvarint(record[deltaAt:], uint64(delta+i)<<1)
	}
	b.source.PutValues(wire[start+valueAt:], size, span)
	return wire
}

// compress leaves a batch as it is if it would not shrink, as franz-go and librdkafka do.
func (b *batch) compress(compressor kgo.Compressor, scratch *scratch) {
	scratch.plain = b.appendRecords(scratch.plain[:0])
	scratch.packed.Reset()
	if packed, codec := compressor.Compress(&scratch.packed, scratch.plain); codec > kgo.CodecNone && len(packed) < len(scratch.plain) {
		b.packed, b.codec, b.size = append(b.packed, packed...), codec, headerSize+len(packed)
	}
}

type scratch struct {
	plain  []byte
	packed bytes.Buffer
}

// sequence is what lets a broker tell a retry from a new batch.
type sequence struct {
	producerID int64
	epoch      int16
	next       int32
}

var unsequenced = sequence{-1, -1, -1}

func (s sequence) after(records int) sequence {
	if s != unsequenced {
		s.next = (s.next + int32(records)) & math.MaxInt32
	}
	return s
}

// appendTo gives the same bytes every time.
func (b *batch) appendTo(wire []byte, s sequence) []byte {
	header := kmsg.RecordBatch{
		Length: int32(b.size - lengthEnd), PartitionLeaderEpoch: -1, Magic: magic, Attributes: int16(b.codec),
		LastOffsetDelta: int32(b.records - 1), FirstTimestamp: b.opened.UnixMilli(), MaxTimestamp: b.opened.UnixMilli(),
		ProducerID: s.producerID, ProducerEpoch: s.epoch, FirstSequence: s.next, NumRecords: int32(b.records), Records: b.packed,
	}
	start := len(wire)
	if wire = header.AppendTo(slices.Grow(wire, b.size)); b.codec == kgo.CodecNone {
		wire = b.appendRecords(wire)
	}
	binary.BigEndian.PutUint32(wire[start+checksumEnd-4:], crc32.Checksum(wire[start+checksumEnd:], castagnoli))
	return wire
}
