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

// NewValues makes count values. After the
// stamp, each has random bytes up to that share of its size, and then zeros.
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
