// Package payload makes record values that identify themselves.
package payload

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
)

// Kind is what follows a record's number.
type Kind string

// The kinds. load.Payload documents them.
const (
	Letters Kind = ""
	Text    Kind = "text"
	Random  Kind = "random"
)

// Maker makes values: a record's number in decimal, then a space and a slice of a seeded pool.
type Maker struct {
	size int
	pool []byte
}

// NewMaker makes values of that size, or longer where the number alone is.
func NewMaker(seed int64, size int, kind Kind) *Maker {
	random, length := rand.New(rand.NewPCG(uint64(seed), 0)), 64<<10
	if kind != Letters {
		length = 4 << 20 // Longer than any batch, or a codec would find the pool repeating.
	}
	pool := make([]byte, 0, length+size)
	for len(pool) < length+size {
		pool = appendPiece(pool, kind, random)
	}
	return &Maker{size: size, pool: pool}
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

var states = []string{"created", "paid", "packed", "shipped", "delivered", "returned"}

func appendPiece(pool []byte, kind Kind, random *rand.Rand) []byte {
	switch kind {
	case Text:
		return fmt.Appendf(pool, `{"order":%d,"customer":"user-%d","state":%q,"amount":%d.%02d,"currency":"EUR"} `,
			random.IntN(1e6), random.IntN(1e4), states[random.IntN(len(states))], random.IntN(500), random.IntN(100))
	case Random:
		return binary.LittleEndian.AppendUint64(pool, random.Uint64())
	default:
		return append(pool, letters[random.IntN(len(letters))])
	}
}

// Value is the value of the record with that number.
func (m *Maker) Value(id int64) []byte {
	value := strconv.AppendInt(make([]byte, 0, m.size), id, 10)
	if len(value) >= m.size {
		return value
	}
	value = append(value, ' ')
	from := int(uint64(id) * uint64(m.size) % uint64(len(m.pool)-m.size))
	return append(value, m.pool[from:from+m.size-len(value)]...)
}

// ID is the number in a value, or -1 if it has none.
func ID(value []byte) int64 {
	number, _, _ := bytes.Cut(value, []byte{' '})
	id, err := strconv.ParseUint(string(number), 10, 63)
	if err != nil {
		return -1
	}
	return int64(id)
}

// Key is a record's key as a history holds it: nil stays nil.
func Key(key []byte) *string {
	if key == nil {
		return nil
	}
	return new(string(key))
}
