package partition

import (
	"bytes"
	"cmp"
	"slices"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

// mostWatched is how many keys have a counter at once. A count is short by at
// most 2/mostWatched of all keys, and any key more frequent than that is found.
const mostWatched = 1 << 14

// hottest finds the most frequent keys by lossy counting: when it is full it
// forgets the rarer half, and notes how often a forgotten key may have occurred.
type hottest struct {
	// slots is an open-addressed index of counters, from 1. A map, which outgrows
	// the processor's cache, took a third of the whole command's time.
	slots    [4 * mostWatched]uint16
	counters []counter
	// forgotten is the most that a key without a counter can have occurred.
	forgotten int64
	bounds    []int64
}

type counter struct {
	fingerprint uint64
	// count is exact since the key got this counter; missed may have come before.
	count, missed int64
	sums          partitioner.Sums
	// text is the start of the key as written.
	text  []byte
	empty bool
}

func newHottest() *hottest {
	return &hottest{counters: make([]counter, 0, mostWatched)}
}

// slotFor finds a key's slot, or the free one that it would take.
func (h *hottest) slotFor(fingerprint uint64) *uint16 {
	for i := fingerprint; ; i++ {
		if slot := &h.slots[i%uint64(len(h.slots))]; *slot == 0 || h.counters[*slot-1].fingerprint == fingerprint {
			return slot
		}
	}
}

// add says whether the key had a counter already.
func (h *hottest) add(fingerprint uint64, key keyfile.Key, keySums *partitioner.Sums) (known bool) {
	slot := h.slotFor(fingerprint)
	if *slot != 0 {
		h.counters[*slot-1].count++
		return true
	}
	if len(h.counters) == mostWatched {
		h.forgetRare()
		slot = h.slotFor(fingerprint)
	}
	h.counters = h.counters[:len(h.counters)+1]
	*slot = uint16(len(h.counters))
	c := &h.counters[*slot-1]
	c.fingerprint, c.count, c.missed, c.sums, c.empty = fingerprint, 1, h.forgotten, *keySums, len(key.Bytes) == 0
	c.text = append(c.text[:0], key.Text[:min(len(key.Text), shownBytes+1)]...)
	return false
}

func (h *hottest) forgetRare() {
	h.bounds = h.bounds[:0]
	for i := range h.counters {
		h.bounds = append(h.bounds, h.counters[i].count+h.counters[i].missed)
	}
	slices.Sort(h.bounds)
	h.forgotten = h.bounds[len(h.bounds)/2]
	clear(h.slots[:])
	kept := 0
	for i := range h.counters {
		if c := &h.counters[i]; c.count+c.missed > h.forgotten {
			*h.slotFor(c.fingerprint) = uint16(kept + 1)
			// Swapped, so that each slot keeps a buffer of its own for the next key.
			h.counters[kept], *c = *c, h.counters[kept]
			kept++
		}
	}
	h.counters = h.counters[:kept]
}

// top gives keys that repeat, and that are certain to be more frequent than any that was forgotten.
func (h *hottest) top(n int) []counter {
	hot := slices.DeleteFunc(slices.Clone(h.counters), func(c counter) bool { return c.count <= max(1, h.forgotten) })
	slices.SortFunc(hot, func(a, b counter) int { return cmp.Or(cmp.Compare(b.count, a.count), bytes.Compare(a.text, b.text)) })
	return hot[:min(n, len(hot))]
}
