package traffic

import (
	"encoding/binary"
	"time"
)

// StampSize is the bytes at the start of each value that hold its Stamp.
const StampSize = 16

// Stamp is a record's identity, and when it was due.
type Stamp struct {
	// ID is, from the top: a bit for the warm-up, 15 for the producer, and 48 for the record's number.
	ID  uint64
	Due time.Duration
}

const (
	numberBits = 48
	warmUpBit  = 1 << 63
)

func (s Stamp) number() int64 { return int64(s.ID & (1<<numberBits - 1)) }
func (s Stamp) producer() int { return int(s.ID &^ warmUpBit >> numberBits) }
func (s Stamp) warmUp() bool  { return s.ID&warmUpBit != 0 }

// StampOf reads a value that has at least StampSize bytes.
func StampOf(value []byte) Stamp {
	return Stamp{binary.LittleEndian.Uint64(value), time.Duration(binary.LittleEndian.Uint64(value[8:]))}
}

func (s Stamp) put(value []byte) {
	binary.LittleEndian.PutUint64(value[8:], uint64(s.Due))
	binary.LittleEndian.PutUint64(value, s.ID)
}

// Span is consecutive records that were due together. Counting by spans is what
// keeps the cost of measuring far below that of sending.
type Span struct {
	// Stamp is the first record's.
	Stamp
	Count int
}

// At is the stamp of the span's i-th record.
func (s Span) At(i int) Stamp { return Stamp{s.ID + uint64(i), s.Due} }

// Precedes says whether a record could be the span's next.
func (s Span) Precedes(next Stamp) bool { return s.At(s.Count) == next }
