package protocol

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// batch is records to produce.
type batch struct {
	records []kmsg.Record
	// from is nil without idempotence.
	from     *producer
	sequence int32
	// gzipped compresses the records, and damaged flips a bit after the checksum is taken.
	gzipped, damaged bool
}

// values is a batch of records with no keys, a second apart.
func values(texts ...string) (b batch) {
	for i, text := range texts {
		b.records = append(b.records, kmsg.Record{Value: []byte(text), TimestampDelta64: int64(i) * 1000})
	}
	return b
}

// numbered is a batch of n records.
func numbered(n int) batch {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint(i)
	}
	return values(texts...)
}

// by gives a batch its producer, as that is now, and its first sequence number.
func (b batch) by(p *producer, sequence int32) batch {
	b.from, b.sequence = new(*p), sequence
	return b
}

// Where a batch's length and checksum end. Each covers all that follows it.
const lengthEnd, checksumEnd = 12, 21

// The bits of a batch's attributes.
const gzipBit, transactionalBit = 0x01, 0x10

// encode makes the first record's timestamp that many milliseconds after 1970.
func (b batch) encode(timestamp int64) []byte {
	n := int32(len(b.records))
	out := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, NumRecords: n, LastOffsetDelta: n - 1,
		FirstTimestamp: timestamp, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
	}
	for i, r := range b.records {
		r.OffsetDelta = int32(i)
		r.Length = int32(len(r.AppendTo(nil)) - 1) // Without the byte of the length itself, which was still zero.
		out.Records, out.MaxTimestamp = r.AppendTo(out.Records), max(out.MaxTimestamp, timestamp+r.TimestampDelta64)
	}
	if b.from != nil {
		out.ProducerID, out.ProducerEpoch, out.FirstSequence = b.from.id, b.from.epoch, b.sequence
		if b.from.transactionalID != nil {
			out.Attributes |= transactionalBit
		}
	}
	if b.gzipped {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(out.Records) // A buffer takes everything.
		_ = packer.Close()
		out.Records, out.Attributes = packed.Bytes(), out.Attributes|gzipBit
	}
	raw := out.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthEnd-4:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[checksumEnd-4:], crc32.Checksum(raw[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	if b.damaged {
		raw[len(raw)-2] ^= 1 // The last value's last byte: the count of headers follows it.
	}
	return raw
}
