package traffic

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// Draw is how a record's key is chosen.
type Draw string

// The zero value takes the keys in turn.
const (
	Uniform Draw = "random"
	// Zipf makes the k-th key as likely as 1/k^1.1.
	Zipf Draw = "zipf"
)

const (
	zipfExponent = 1.1
	keyPrefix    = "key-"
)

// Keys is key-0, key-1 and so on. With a Count of zero, records have no key.
type Keys struct {
	Draw  Draw
	Count uint64
}

func (k Keys) String() string {
	switch {
	case k.Count == 0:
		return "none"
	case k.Draw == "":
		return fmt.Sprint(k.Count)
	default:
		return fmt.Sprintf("%s:%d", k.Draw, k.Count)
	}
}

// Longest is the bytes in the longest key.
func (k Keys) Longest() int { return k.LongestFrom(0) }

// LongestFrom is the same for keys whose numbers begin at first.
func (k Keys) LongestFrom(first uint64) int {
	if k.Count == 0 {
		return 0
	}
	return len(keyPrefix) + len(fmt.Sprint(first+k.Count-1))
}

// drawer returns the number of each next key.
func (k Keys) drawer(random *rand.Rand) func() uint64 {
	switch {
	case k.Count == 0:
		return nil
	case k.Draw == Zipf:
		return rand.NewZipf(random, zipfExponent, 1, k.Count-1).Uint64
	case k.Draw == Uniform:
		return func() uint64 { return random.Uint64N(k.Count) }
	default:
		var drawn uint64
		return func() uint64 { drawn++; return (drawn - 1) % k.Count }
	}
}

func appendKey(key []byte, number uint64) []byte {
	return strconv.AppendUint(append(key, keyPrefix...), number, 10)
}
