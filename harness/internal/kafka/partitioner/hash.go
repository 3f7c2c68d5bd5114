// Package partitioner predicts where each client library puts a key. Every
// model here is compared with its real library by scripts/test-oracles.sh.
package partitioner

import (
	"encoding/binary"
	"hash/crc32"
)

// Hash turns a key into a number whose remainder by the partition count is
// the key's partition. How the library drops the sign is part of the hash:
// only a count that is a power of two hides a difference there.
type Hash uint8

const (
	// Murmur2 is Java's, with the sign bit masked.
	Murmur2 Hash = iota
	// CRC32 is librdkafka's, unsigned.
	CRC32
	// FNV1a is sarama's: the absolute value of the signed hash.
	FNV1a
	// LegacyMurmur2 is that of kafkajs before 2.0.
	LegacyMurmur2
	// MaskedFNV1a is FNV-1a with the sign bit masked.
	MaskedFNV1a
	// NoHash ignores the key. It is also the number of real hashes.
	NoHash
)

func (h Hash) String() string {
	return [...]string{"murmur2", "crc32", "fnv1a", "legacy-murmur2", "masked-fnv1a", "none"}[h]
}

const withoutSign = 1<<31 - 1

// Sums holds a key's value under every hash.
type Sums [NoHash]uint32

// Sum hashes a key. Nil is the same as empty.
func (h Hash) Sum(key []byte) uint32 {
	if h == NoHash {
		return 0
	}
	return SumsOf(key)[h]
}

const (
	murmurSeed, murmurFactor = 0x9747b28c, 0x5bd1e995
	fnvSeed, fnvFactor       = 2166136261, 16777619
)

// SumsOf computes the hashes in one loop. Each spends its time waiting for its
// own previous step, so together they cost little more than the slowest.
func SumsOf(key []byte) Sums {
	murmur := murmurSeed ^ uint32(len(key))
	legacy, fnv, rest := murmur, uint32(fnvSeed), key
	for ; len(rest) >= 4; rest = rest[4:] {
		word := binary.LittleEndian.Uint32(rest)
		murmur, legacy = murmurStep(murmur, word), legacyStep(legacy, word)
		fnv = fnvStep(fnvStep(fnvStep(fnvStep(fnv, rest[0]), rest[1]), rest[2]), rest[3])
	}
	if len(rest) > 0 {
		var word uint32
		for i, b := range rest {
			word, fnv = word|uint32(b)<<(8*i), fnvStep(fnv, b)
		}
		murmur = (murmur ^ word) * murmurFactor
		// The old kafkajs loop runs once too often, and so mixes in this word twice.
		legacy = roundedProduct(legacyStep(legacy, word) ^ word)
	}
	murmur, legacy = (murmur^murmur>>13)*murmurFactor, roundedProduct(legacy^legacy>>13)
	// In 64 bits, because the smallest int32 has no opposite.
	signedFNV := int64(int32(fnv))
	return Sums{
		Murmur2:       (murmur ^ murmur>>15) & withoutSign,
		CRC32:         crc32.ChecksumIEEE(key),
		FNV1a:         uint32(max(signedFNV, -signedFNV)),
		LegacyMurmur2: (legacy ^ legacy>>15) & withoutSign,
		MaskedFNV1a:   fnv & withoutSign,
	}
}

func fnvStep(h uint32, b byte) uint32 { return (h ^ uint32(b)) * fnvFactor }

func murmurStep(h, word uint32) uint32 {
	word *= murmurFactor
	return h*murmurFactor ^ (word^word>>24)*murmurFactor
}

func legacyStep(h, word uint32) uint32 {
	word = roundedProduct(word)
	return roundedProduct(h) ^ roundedProduct(word^word>>24)
}

// roundedProduct multiplies as JavaScript does, keeping 53 bits.
func roundedProduct(x uint32) uint32 { return uint32(int64(float64(int32(x)) * murmurFactor)) }
