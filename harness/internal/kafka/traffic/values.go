package traffic

import (
	"encoding/binary"
	"math/rand/v2"
)

// Values is a pool of values of one size. It is never changed, so producers share it.
type Values struct {
	pool []byte
	size int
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
	return Values{pool, size}
}

// OneValue sends the same bytes every time, but for the stamp.
func OneValue(value []byte) Values { return Values{value, len(value)} }

// Size is the length of a value.
func (v Values) Size() int { return v.size }
