package anomaly

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

type partition struct {
	topic  *topic
	number int32

	sends tape
	// readers stand in order of appearance; passes are those among them that ended.
	readers, passes []*reader
	consumerOf      map[uint32]*reader
	openPasses      map[string]*reader
	groupSeeks      []groupSeek

	// log has every copy that was ever acknowledged or seen, by offset. After a
	// truncation, two may share one.
	log []stored
	// unplaced is the sends that ended with no offset.
	unplaced []stored
	// highestSeen is the last offset at which anyone saw a record.
	highestSeen int64
	// missedBy has the reader that proved each missing copy missing.
	missedBy  map[*stored]*reader
	truncated bool
}

// stored is one copy of a record, or a send with no offset. There is one for
// each record of a history, so its size decides the checker's memory.
type stored struct {
	offset, id int64
	// seenAt is the last sighting.
	started, ackedAt, seenAt time.Duration
	actor, txn, key          uint32
	marks                    marks
	traits                   traits
}

type marks uint16

const (
	seen marks = 1 << iota
	seenCommitted
	// inferred means that no acknowledgement names this copy, so its sender is deduced from its ID.
	inferred
	// ambiguous means that more than one send, reported or not, could have made it.
	ambiguous
	// contested means that another record has the same offset.
	contested
	compactable
	// missing means that a reader which should have got it did not, and nobody did later.
	missing
	// cleaned means that it is absent, and that compaction or retention explains why.
	cleaned
	// withheld means that a read_committed reader passed it, as if it were aborted.
	withheld
	// repeat is a copy of a duplicated record, other than the first.
	repeat
	// dirty means that it was reported as an aborted or early read.
	dirty
)

// is says whether it has any of the marks.
func (s *stored) is(m marks) bool { return s.marks&m != 0 }

// place names a copy in an example.
type place struct {
	partition  *partition
	offset, id int64
}

func (p *partition) placeOf(s *stored) place { return place{p, s.offset, s.id} }

func (p *partition) String() string { return fmt.Sprintf("%s/%d", p.topic.name, p.number) }

func (at place) String() string {
	if at.offset == -1 {
		return fmt.Sprintf("%s of %s", recordName(at.id), at.partition.topic.name)
	}
	return fmt.Sprintf("%s at offset %d of %v", recordName(at.id), at.offset, at.partition)
}

func recordName(id int64) string {
	if id == foreign {
		return "an unnumbered record"
	}
	return fmt.Sprint("record ", id)
}

// rebuildLog lays out the acknowledged copies, adds those that only readers
// know of, and marks all that were seen.
func (p *partition) rebuildLog() {
	p.placeSends()
	var unannounced []stored
	merge := func() {
		p.log, unannounced = inOffsetOrder(slices.Concat(p.log, unannounced)), unannounced[:0]
	}
	for _, r := range p.readers {
		log := cursor{log: p.log}
		for step := range r.steps.entries() {
			if log.find(step) == nil {
				unannounced = append(unannounced, stored{offset: step.offset, id: step.id, key: step.key, traits: step.traits & tombstone, marks: inferred})
			}
		}
		// Merging for each reader would be quadratic, and only at the end would keep a copy for each.
		if len(unannounced) > len(p.log) {
			merge()
		}
	}
	if len(unannounced) > 0 {
		merge()
	}
	p.markSeen()
}

func (p *partition) placeSends() {
	placed := 0
	for send := range p.sends.entries() {
		if send.offset >= 0 {
			placed++
		}
	}
	p.log, p.unplaced = make([]stored, 0, placed), make([]stored, 0, p.sends.length-placed)
	for send := range p.sends.entries() {
		s := stored{
			offset: max(send.offset, -1), id: send.id, started: send.start, ackedAt: send.at,
			actor: send.actor, txn: send.txn, key: send.key, traits: send.traits,
		}
		if s.offset >= 0 {
			p.log = append(p.log, s)
		} else {
			p.unplaced = append(p.unplaced, s)
		}
	}
	p.log, p.sends = inOffsetOrder(p.log), tape{}
}

// inOffsetOrder keeps the later of two acknowledgements of one record at one offset.
func inOffsetOrder(log []stored) []stored {
	slices.SortFunc(log, func(a, b stored) int {
		if a.offset != b.offset {
			return cmp.Compare(a.offset, b.offset)
		}
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(b.ackedAt, a.ackedAt))
	})
	return slices.CompactFunc(log, func(a, b stored) bool { return a.offset == b.offset && a.id == b.id })
}

func (p *partition) markSeen() {
	p.highestSeen = math.MinInt64
	for _, r := range p.readers {
		log := cursor{log: p.log}
		for step := range r.steps.entries() {
			s := log.find(step)
			s.marks |= seen
			if step.traits.has(readCommitted) {
				s.marks |= seenCommitted
			}
			s.seenAt, p.highestSeen = max(s.seenAt, step.at), max(p.highestSeen, step.offset)
		}
	}
}

// cursor looks up offsets, in constant time while they rise one copy at a time.
type cursor struct {
	log []stored
	at  int
}

// seek is the index of the first copy at or after an offset.
func (c *cursor) seek(offset int64) int {
	for i := c.at; i <= min(c.at+2, len(c.log)); i++ {
		if (i == len(c.log) || c.log[i].offset >= offset) && (i == 0 || c.log[i-1].offset < offset) {
			c.at = i
			return i
		}
	}
	c.at, _ = slices.BinarySearchFunc(c.log, offset, func(s stored, offset int64) int { return cmp.Compare(s.offset, offset) })
	return c.at
}

// find is the copy that a reader saw, or nil. A tombstone has no value to carry
// a number, so it is known by its offset.
func (c *cursor) find(step entry) *stored {
	for i := c.seek(step.offset); i < len(c.log) && c.log[i].offset == step.offset; i++ {
		s := &c.log[i]
		if s.id == step.id || step.id == foreign && s.traits.has(tombstone) && (step.key == 0 || step.key == s.key) {
			return s
		}
	}
	return nil
}

// between is the copies that lie strictly between two offsets.
func (c *cursor) between(from, to int64) []stored {
	if to <= from || to == from+1 {
		return nil
	}
	first := c.seek(from + 1)
	return c.log[first:c.seek(to)]
}

// findConflicts counts each offset that has more than one record.
func (c *Checker) findConflicts(p *partition) {
	for first, next := 0, 0; first < len(p.log); first = next {
		for next < len(p.log) && p.log[next].offset == p.log[first].offset {
			next++
		}
		rivals := p.log[first:next]
		if len(rivals) == 1 {
			continue
		}
		for i := range rivals {
			rivals[i].marks |= contested
		}
		p.truncated = true
		c.report.Add(ConflictingOffset, "offset %d of %v has both %s and %s", rivals[0].offset, p, rivals[0].claim(), rivals[1].claim())
	}
}

// claim says what places a copy at its offset.
func (s *stored) claim() string {
	switch {
	case s.is(inferred):
		return recordName(s.id) + " (read)"
	case s.is(seen):
		return recordName(s.id) + " (acknowledged and read)"
	default:
		return recordName(s.id) + " (acknowledged)"
	}
}
