package batch

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/traffic"
)

// Bits of a batch's attributes.
const (
	codecBits  = 0b111
	controlBit = 1 << 5
)

// decoder shows a sink the records of fetched batches, where they lie. It is for one goroutine.
type decoder struct {
	sink         *traffic.Sink
	decompressor kgo.Decompressor
	// scratch holds the batch that was last decompressed.
	scratch []byte
}

func newDecoder(sink *traffic.Sink) *decoder {
	d := &decoder{sink: sink}
	d.decompressor = kgo.DefaultDecompressor(d)
	return d
}

// GetDecompressBytes and PutDecompressBytes make the decoder its decompressor's pool.
func (d *decoder) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return d.scratch }

func (*decoder) PutDecompressBytes([]byte) {}

// read goes through a partition's answer from an offset on, and returns the offset to fetch next.
// A broker may begin before that offset, and cut the last batch short.
func (d *decoder) read(partition int32, from int64, wire []byte) (next int64) {
	for next = from; len(wire) >= headerSize; {
		size := lengthEnd + int(binary.BigEndian.Uint32(wire[lengthEnd-4:]))
		var header kmsg.RecordBatch
		if size > len(wire) || header.ReadFrom(wire[:size]) != nil {
			break
		}
		intact := header.Magic == magic && uint32(header.CRC) == crc32.Checksum(wire[checksumEnd:size], castagnoli)
		switch {
		case !intact:
			// Its last offset cannot be trusted. The next batch says where it ended.
			d.sink.SeeCorrupt(1)
			header.LastOffsetDelta = int32(max(next-header.FirstOffset, 0))
		case header.Attributes&controlBit == 0:
			d.sink.SeeCorrupt(d.readRecords(partition, next-header.FirstOffset, &header))
		}
		next, wire = max(next, header.FirstOffset+int64(header.LastOffsetDelta)+1), wire[size:]
	}
	return next
}

// readRecords skips the offset deltas below the first, and returns how many records it could not decode.
func (d *decoder) readRecords(partition int32, first int64, header *kmsg.RecordBatch) (undecoded int) {
	records, left := header.Records, int(header.NumRecords)
	if codec := kgo.CompressionCodecType(header.Attributes & codecBits); codec != kgo.CodecNone {
		var err error
		if records, err = d.decompressor.Decompress(records, codec); err != nil {
			return max(left, 1)
		}
		d.scratch = records
	}
	for left > 0 {
		size, body := varint(records, 0)
		_, deltaAt := varint(records, body+1) // The attributes, and the timestamp.
		delta, deltaEnd := varint(records, deltaAt)
		keySize, key := varint(records, deltaEnd)
		valueSize, value := varint(records, key+keySize)
		end := body + size
		if value+valueSize > end || end > len(records) {
			break
		}
		alike := 1
		if int64(delta) >= first {
			if keySize == 0 {
				alike = countAlike(records, layout{size: end, framing: value, from: body + 1, to: deltaEnd}, left)
			}
			for i := range alike {
				d.sink.See(partition, records[i*end+value:][:valueSize])
			}
		}
		records, left = records[alike*end:], left-alike
	}
	return max(left, 0)
}

// layout is a record's size, and that of the framing before its value. Its timestamp and offset lie between from and to.
type layout struct{ size, framing, from, to int }

// countAlike is how many records in a row, at most, have the first one's size and framing.
// Of their timestamps and offsets, only the widths must be the same.
func countAlike(records []byte, first layout, most int) (n int) {
	size, framing := first.size, first.framing
	var mask [16]byte
	if framing > len(mask) || size < len(mask) {
		return 1
	}
	for i := range framing {
		if mask[i] = 0xff; first.from <= i && i < first.to {
			mask[i] = 0x80
		}
	}
	low, high, lowMask, highMask := word(records), word(records[8:]), word(mask[:]), word(mask[8:])
	for ; n < most && len(records) >= size && (word(records)^low)&lowMask|(word(records[8:])^high)&highMask == 0; n++ {
		records = records[size:]
	}
	return n
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// varint reads the length at a place, taking a null's for zero, and returns the place after it.
// If there is none, that place lies beyond the end. Keep it small enough to be inlined.
func varint(wire []byte, at int) (length, after int) {
	var zigzag uint32
	for shift := 0; at < len(wire); shift += 7 {
		b := wire[at]
		zigzag |= uint32(b&0x7f) << (shift & 31)
		if at++; b < 0x80 {
			return int(zigzag >> 1 &^ -(zigzag & 1)), at
		}
	}
	return 0, at + 1
}
