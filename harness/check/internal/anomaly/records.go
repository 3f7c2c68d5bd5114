package anomaly

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"
)

// located is a copy, or a send with no offset, and its partition.
type located struct {
	*stored
	partition *partition
}

func (l located) place() place { return l.partition.placeOf(l.stored) }

// record is all that is known under one ID of one topic.
type record struct {
	copies, unplaced []located
}

// recordIndex orders a topic's copies and unplaced sends by ID.
type recordIndex struct {
	partitions []*partition
	entries    []indexEntry
}

type indexEntry struct {
	id        int64
	partition int32
	// at is an index into the log, or the complement of one into the unplaced sends.
	at int32
}

func indexRecords(partitions []*partition) recordIndex {
	size := 0
	for _, p := range partitions {
		size += len(p.log) + len(p.unplaced)
	}
	entries := make([]indexEntry, 0, size)
	for n, p := range partitions {
		for i := range p.log {
			entries = append(entries, indexEntry{p.log[i].id, int32(n), int32(i)})
		}
		for i := range p.unplaced {
			entries = append(entries, indexEntry{p.unplaced[i].id, int32(n), ^int32(i)})
		}
	}
	slices.SortFunc(entries, func(a, b indexEntry) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.at, b.at))
	})
	return recordIndex{partitions, entries}
}

// all yields the numbered records, reusing one value.
func (x recordIndex) all() iter.Seq[*record] {
	return func(yield func(*record) bool) {
		var r record
		for i, e := range x.entries {
			if p := x.partitions[e.partition]; e.at >= 0 {
				r.copies = append(r.copies, located{&p.log[e.at], p})
			} else {
				r.unplaced = append(r.unplaced, located{&p.unplaced[^e.at], p})
			}
			if i+1 < len(x.entries) && x.entries[i+1].id == e.id {
				continue
			}
			if e.id != foreign && !yield(&r) {
				return
			}
			r.copies, r.unplaced = r.copies[:0], r.unplaced[:0]
		}
	}
}

// attribute gives each copy that no acknowledgement names to the send that
// explains it most innocently, and reports a record that none explains.
func (c *Checker) attribute(r *record) {
	unexplained := slices.IndexFunc(r.copies, func(l located) bool { return l.is(inferred) })
	if unexplained < 0 {
		return
	}
	var likeliest *stored
	candidates, unreported := 0, false
	for _, sends := range [][]located{r.unplaced, r.copies} {
		for _, send := range sends {
			unreported = unreported || c.consumerKilled && c.actors.values[send.actor].consumes
			if send.is(inferred) || send.traits.has(rejected) {
				continue
			}
			candidates++
			if likeliest == nil || c.moreInnocent(send.stored, likeliest) {
				likeliest = send.stored
			}
		}
	}
	if likeliest == nil {
		if len(r.unplaced) > 0 && !unreported {
			c.report.Add(RejectedRead, "%v was read, though its send was rejected", r.copies[unexplained].place())
		}
		return
	}
	for _, l := range r.copies {
		if !l.is(inferred) {
			continue
		}
		l.actor, l.txn, l.started = likeliest.actor, likeliest.txn, likeliest.started
		l.key = cmp.Or(l.key, likeliest.key)
		if candidates > 1 || unreported {
			l.marks |= ambiguous
		}
		if unreported && l.txn != 0 { // Its transaction may be one that the history does not have.
			l.actor, l.txn = 0, 0
		}
	}
}

// moreInnocent says whether readers have more right to a than to b: by how their transactions ended, and then by which ended first.
func (c *Checker) moreInnocent(a, b *stored) bool {
	return cmp.Or(cmp.Compare(c.outcomeOf(b), c.outcomeOf(a)), cmp.Compare(c.txns.values[a.txn].askedAt, c.txns.values[b.txn].askedAt)) < 0
}

// stands says whether a copy is in the log for all that anyone knows, and is not one that was aborted.
func (c *Checker) stands(l located) bool {
	return !l.is(missing) && (c.tookEffect(l.stored) || l.is(seenCommitted))
}

func (c *Checker) findDuplicate(r *record) {
	var first located
	reported := false
	for _, l := range r.copies {
		switch {
		case !c.stands(l) || l.is(contested) && !l.is(seen):
		case first.stored == nil:
			first = l
		default:
			l.marks |= repeat
			if !reported {
				c.report.Add(Duplicate, "%v is also at offset %d of %v", first.place(), l.offset, l.partition)
			}
			reported = true
		}
	}
}

// completePass is the final pass of a topic, if it ended on every partition.
type completePass struct {
	taken bool
	at    time.Duration
}

// finalPassOf leaves out a read_committed pass, which may stop short of the end.
func finalPassOf(t *topic) completePass {
	pass, ended := completePass{at: math.MaxInt64}, int64(0)
	for _, p := range t.partitions {
		var last *reader
		for _, r := range p.passes {
			if r.isFinal() && !r.readCommitted {
				last = r
			}
		}
		if last == nil && len(p.log) > 0 {
			return completePass{}
		}
		if last != nil {
			pass.at, ended = min(pass.at, last.at), ended+1
		}
	}
	pass.taken = ended > 0 && ended >= t.created
	return pass
}

// fate is what became of one acknowledged send. Of a record's sends, the highest counts.
type fate int

const (
	unpromised fate = iota
	gone
	unobserved
	excused
)

func (c *Checker) findLoss(r *record, final completePass) {
	var promise located
	best := unpromised
	for _, sends := range [][]located{r.copies, r.unplaced} {
		for _, send := range sends {
			if f := c.fateOf(send, r, final); f > best {
				promise, best = send, f
			}
		}
	}
	if best == unpromised || best == excused {
		return
	}
	if at := slices.IndexFunc(r.copies, func(l located) bool { return l.is(seen) && c.stands(l) }); at >= 0 {
		if best == gone && promise.offset >= 0 && !promise.is(contested) && r.copies[at].is(inferred) {
			c.report.Add(ConflictingOffset, "%v was acknowledged there, but is at offset %d of %v",
				promise.place(), r.copies[at].offset, r.copies[at].partition)
		}
		return
	}
	switch witness := promise.partition.missedBy[promise.stored]; {
	case best == unobserved:
		c.report.Add(Unseen, "%v was acknowledged at %v, and nobody read that far", promise.place(), moment(promise.ackedAt))
	case witness == nil:
		c.report.Add(Lost, "%v was acknowledged at %v, but pass %q did not find it", promise.place(), moment(promise.ackedAt), finalPass)
	default:
		c.report.Add(Lost, "%v was acknowledged at %v, but %v did not find it", promise.place(), moment(promise.ackedAt), witness)
	}
}

func (c *Checker) fateOf(send located, r *record, final completePass) fate {
	switch {
	case !send.traits.has(acked) || c.outcomeOf(send.stored) < committed:
		return unpromised
	case send.offset < 0:
		return unplacedFate(send, r, final)
	case send.is(missing):
		return gone
	case send.is(seen|cleaned) || send.offset < send.partition.highestSeen:
		return excused
	default:
		return unobserved
	}
}

// unplacedFate judges a send that was acknowledged without an offset, as with acks=0.
func unplacedFate(send located, r *record, final completePass) fate {
	p := send.partition
	headRemoved := p.topic.expires() && slices.ContainsFunc(p.passes, func(r *reader) bool { return r.firstSurviving() > 0 })
	switch {
	case send.traits.has(tombstone) || send.is(compactable) || headRemoved:
		return excused
	case slices.ContainsFunc(r.copies, func(l located) bool { return l.is(inferred) && !l.is(missing) }):
		return excused
	case final.taken && send.ackedAt <= final.at, slices.ContainsFunc(r.copies, func(l located) bool { return l.is(inferred) }):
		return gone
	default:
		return unobserved
	}
}
