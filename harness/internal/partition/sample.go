package partition

import (
	"slices"

	"kafkalab/harness/internal/kafka/partitioner"
)

// mostSampled is how many distinct keys are counted exactly. Beyond it at least
// about half as many are kept, for a standard error of at most 0.32%.
const mostSampled = 200_000

const slotBits = 19

// sample keeps the distinct keys whose fingerprints end in enough zero bits,
// and asks for one more bit whenever it is full. How often a key occurs has no
// bearing on whether it is kept.
//
// Most of its time goes to cache misses. So it has an open-addressed set, which misses once
// where a map misses several times, and looks keys up in batches, so that their misses overlap.
type sample struct {
	kept, waiting []sampled
	// slots holds the kept fingerprints with the last bit set, as zero is a free slot.
	slots [1 << slotBits]uint64
	zeros int
}

type sampled struct {
	fingerprint uint64
	sums        partitioner.Sums
}

func newSample() *sample {
	return &sample{kept: make([]sampled, 0, mostSampled+1), waiting: make([]sampled, 0, 128)}
}

func (s *sample) wants(fingerprint uint64) bool { return fingerprint&(1<<s.zeros-1) == 0 }

func (s *sample) add(fingerprint uint64, keySums *partitioner.Sums) {
	if !s.wants(fingerprint) {
		return
	}
	if s.waiting = append(s.waiting, sampled{fingerprint, *keySums}); len(s.waiting) == cap(s.waiting) {
		s.settle()
	}
}

// settle must come before anything is read from the sample.
func (s *sample) settle() {
	for i := range s.waiting {
		if key := &s.waiting[i]; s.wants(key.fingerprint) && s.claim(key.fingerprint) {
			s.kept = append(s.kept, *key)
			for len(s.kept) > mostSampled {
				s.halve()
			}
		}
	}
	s.waiting = s.waiting[:0]
}

// claim says whether the fingerprint is new to the set.
func (s *sample) claim(fingerprint uint64) bool {
	for i := fingerprint >> (64 - slotBits); ; i++ {
		switch slot := &s.slots[i%uint64(len(s.slots))]; *slot {
		case fingerprint | 1:
			return false
		case 0:
			*slot = fingerprint | 1
			return true
		}
	}
}

func (s *sample) halve() {
	s.zeros++
	clear(s.slots[:])
	s.kept = slices.DeleteFunc(s.kept, func(key sampled) bool { return !s.wants(key.fingerprint) })
	for _, key := range s.kept {
		s.claim(key.fingerprint)
	}
}

func (s *sample) exact() bool { return s.zeros == 0 }

// scale turns a count in the sample into one among all distinct keys.
func (s *sample) scale(n int64) int64 { return n << s.zeros }
