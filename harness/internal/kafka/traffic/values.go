package traffic

import (
	"encoding/binary"
	"math/rand/v2"
)

// Values is a pool of values, which records take in turn. It is never changed, so producers share it.
type Values struct {
	pool []byte
	// size is the longest's.
	size int
	// ends has where each ends in the pool. It is nil if all have one size.
	ends []int
}

// NewValues makes count values. After the stamp, each has random bytes up to that share of its size, and then zeros.
func NewValues(seed int64, size, count int, random float64) Values {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	noise, pool := rand.NewChaCha8(key), make([]byte, size*count)
	for at := 0; at < len(pool); at += size {
		_, _ = noise.Read(pool[at : at+int(float64(size)*random)]) // Never fails.
	}
	return Values{pool: pool, size: size}
}

// OneValue sends the same bytes every time, but for the stamp.
func OneValue(value []byte) Values { return Values{pool: value, size: len(value)} }

// Samples sends each whole, behind a stamp.
func Samples(samples [][]byte) (v Values) {
	for _, sample := range samples {
		v.pool = append(append(v.pool, make([]byte, StampSize)...), sample...)
		v.size, v.ends = max(v.size, StampSize+len(sample)), append(v.ends, len(v.pool))
	}
	if len(v.pool) == v.size*len(samples) {
		v.ends = nil
	}
	return v
}

func (v Values) count() int {
	if v.ends != nil {
		return len(v.ends)
	}
	return len(v.pool) / v.size
}

// at is the i-th value, without its stamp filled in.
func (v Values) at(i int) []byte {
	switch {
	case v.ends == nil:
		return v.pool[i*v.size:][:v.size]
	case i == 0:
		return v.pool[:v.ends[0]]
	}
	return v.pool[v.ends[i-1]:v.ends[i]]
}

// ValueSize is the length of the longest value, and of every one unless they Vary.
func (s *Source) ValueSize() int { return s.plan.Values.size }

// MeanSize is the mean length of the values.
func (s *Source) MeanSize() int { return len(s.plan.Values.pool) / int(s.values) }

// Varies says whether values differ in length.
func (s *Source) Varies() bool { return s.plan.Values.ends != nil }

// SizeOf is the length of one record's value.
func (s *Source) SizeOf(stamp Stamp) int {
	if !s.Varies() {
		return s.plan.Values.size
	}
	return len(s.valueOf(stamp))
}

func (s *Source) valueBytes(span Span) (bytes int64) {
	if !s.Varies() {
		return int64(span.Count * s.plan.Values.size)
	}
	for i := range span.Count {
		bytes += int64(len(s.valueOf(span.At(i))))
	}
	return bytes
}

// Pool lists the values, for an engine that makes its records in another process.
func (s *Source) Pool() (values [][]byte) {
	for i := range int(s.values) {
		values = append(values, s.plan.Values.at(i))
	}
	return values
}

// PlaceInPool is the index in Pool of a record's value. The next record has the next value.
func (s *Source) PlaceInPool(stamp Stamp) int { return int((stamp.number() + s.firstValue) % s.values) }

func (s *Source) valueOf(stamp Stamp) []byte {
	return s.plan.Values.at(s.PlaceInPool(stamp))
}

// AppendValue appends the value that a stamp stands for.
func (s *Source) AppendValue(to []byte, stamp Stamp) []byte {
	at := len(to)
	to = append(to, s.valueOf(stamp)...)
	stamp.put(to[at:])
	return to
}

// PutValues writes a span's values, each a stride after the last. If they vary, it takes one at a time.
func (s *Source) PutValues(to []byte, stride int, span Span) {
	if s.Varies() {
		s.AppendValue(to[:0], span.Stamp)
		return
	}
	pool, size := s.plan.Values.pool, s.plan.Values.size
	from := s.PlaceInPool(span.Stamp) * size
	for i := range span.Count {
		value := to[i*stride:][:size]
		copy(value, pool[from:])
		span.At(i).put(value)
		if from += size; from == len(pool) {
			from = 0
		}
	}
}
