package anomaly

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"kafkalab/harness/history"
)

// finalPass names the pass that the lab takes once replication has finished.
const finalPass = "final"

// reader is one consumer, or one pass, on one partition.
type reader struct {
	name          string
	steps         tape
	readCommitted bool
	// at is a consumer's last poll, or the first stamp of a pass, which is
	// nearest to when it really read.
	at time.Duration

	// A consumer has an actor. It has moved if it was rebalanced or sought since its last poll.
	actor               uint32
	group               string
	moved, dispossessed bool

	// A pass that ended has read all below end.
	ended bool
	end   int64
}

type groupSeek struct {
	group string
	at    time.Duration
}

func (r *reader) isPass() bool  { return r.actor == 0 }
func (r *reader) isFinal() bool { return r.ended && r.name == finalPass }

func (r *reader) String() string {
	if r.isPass() {
		return fmt.Sprintf("pass %q", r.name)
	}
	return r.name
}

// firstSurviving is where the log began when a pass read it.
func (r *reader) firstSurviving() int64 {
	for step := range r.steps.entries() {
		return step.offset
	}
	return r.end
}

func (p *partition) pass(e *history.Event) *reader {
	r := p.openPasses[e.Name]
	if r == nil {
		r = &reader{name: e.Name, at: e.T}
		p.openPasses[e.Name], p.readers = r, append(p.readers, r)
	}
	r.readCommitted = r.readCommitted || e.ReadCommitted
	return r
}

// endPass frees the pass's name, so that it can be used again.
func (p *partition) endPass(e *history.Event) {
	r := p.pass(e)
	r.ended, r.end = true, e.Offset
	delete(p.openPasses, e.Name)
	p.passes = append(p.passes, r)
}

// strides yields each pair of successive steps between which the reader had no
// licence to move. A member of a share group, which is never assigned
// anything, has none.
func (c *Checker) strides(p *partition, r *reader) iter.Seq2[entry, entry] {
	return func(yield func(from, to entry) bool) {
		if !r.isPass() && !c.actors.values[r.actor].assigned {
			return
		}
		var from entry
		begun := false
		for to := range r.steps.entries() {
			sought := func(s groupSeek) bool { return s.group == r.group && from.at <= s.at && s.at <= to.at }
			free := !begun || to.traits.has(repositioned) || !r.isPass() && slices.ContainsFunc(p.groupSeeks, sought)
			if !free && !yield(from, to) {
				return
			}
			from, begun = to, true
		}
	}
}

// findPollDisorder counts each stride that goes back, or over a record.
func (c *Checker) findPollDisorder(p *partition) {
	for _, r := range p.readers {
		log := cursor{log: p.log}
		for from, to := range c.strides(p, r) {
			if to.offset < from.offset || to.offset == from.offset && !from.traits.has(stumbled) {
				c.report.Add(PollBackwards, "%v went back from record %d at offset %d to %v, with no rebalance or seek",
					r, from.id, from.offset, place{p, to.offset, to.id})
				continue
			}
			between := log.between(from.offset, to.offset)
			for i := range between {
				if s := &between[i]; c.wasThereFor(p, s, r, to.at) {
					c.report.Add(PollSkip, "%v went from offset %d to %d, and skipped %v", r, from.offset, to.offset, p.placeOf(s))
					break
				}
			}
		}
	}
}

// wasThereFor says whether a reader that passed a copy's offset at some moment should have got it.
func (c *Checker) wasThereFor(p *partition, s *stored, r *reader, at time.Duration) bool {
	writtenSince := p.truncated && max(s.ackedAt, s.started) > at
	return s.is(seen) && !s.is(missing|contested|compactable) && !writtenSince &&
		c.visibleTo(r, s) && !p.mayHaveExpired(s, at)
}
