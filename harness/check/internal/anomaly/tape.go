package anomaly

import (
	"encoding/binary"
	"iter"
	"time"
)

// entry is one record's send, or one step of a reader.
type entry struct {
	offset, id int64
	at, start  time.Duration
	// actor, txn and key are numbers from a names table; zero means none.
	actor, txn, key uint32
	traits          traits
}

type traits uint8

const (
	acked traits = 1 << iota
	rejected
	tombstone
	readCommitted
	stumbled
	// repositioned marks the first poll after a rebalance or a seek.
	repositioned
)

func (t traits) has(trait traits) bool { return t&trait != 0 }

// tape stores entries as differences from the one before, in about a quarter
// of their size. It grows by chunks, because one growing slice would hold its
// old and its new array at once.
type tape struct {
	chunks [][]byte
	length int
	last   entry
}

const (
	longestEntry = 1 + 4*binary.MaxVarintLen64 + 3*binary.MaxVarintLen32
	largestChunk = 32 << 10
)

func (t *tape) append(e entry) {
	n := len(t.chunks)
	if n == 0 || cap(t.chunks[n-1])-len(t.chunks[n-1]) < longestEntry {
		t.chunks = append(t.chunks, make([]byte, 0, min(128<<min(n, 10), largestChunk)))
		n++
	}
	b := t.chunks[n-1]
	b = append(b, byte(e.traits))
	b = binary.AppendVarint(b, e.offset-t.last.offset)
	b = binary.AppendVarint(b, e.id-t.last.id)
	b = binary.AppendVarint(b, int64(e.at-t.last.at))
	b = binary.AppendVarint(b, int64(e.start-t.last.start))
	b = binary.AppendVarint(b, int64(e.actor)-int64(t.last.actor))
	b = binary.AppendVarint(b, int64(e.txn)-int64(t.last.txn))
	b = binary.AppendVarint(b, int64(e.key)-int64(t.last.key))
	t.chunks[n-1], t.last = b, e
	t.length++
}

func (t *tape) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		var e entry
		for _, b := range t.chunks {
			next := func() int64 {
				difference, n := binary.Varint(b)
				b = b[n:]
				return difference
			}
			for len(b) > 0 {
				e.traits, b = traits(b[0]), b[1:]
				e.offset += next()
				e.id += next()
				e.at += time.Duration(next())
				e.start += time.Duration(next())
				e.actor += uint32(next())
				e.txn += uint32(next())
				e.key += uint32(next())
				if !yield(e) {
					return
				}
			}
		}
	}
}
