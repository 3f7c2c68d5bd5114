package anomaly

import (
	"cmp"
	"slices"
	"time"
)

// markCompactable marks what the log cleaner may remove: a record with a
// successor under its key, a tombstone, and what was not committed.
func (c *Checker) markCompactable(p *partition) {
	if !p.topic.compacts {
		return
	}
	// A send with no offset may stand anywhere, so its ID has to place it.
	newest := map[uint32]int64{}
	for _, sends := range [][]stored{p.log, p.unplaced} {
		for i := range sends {
			if s := &sends[i]; c.maySupersede(s) {
				newest[s.key] = max(newest[s.key], s.id)
			}
		}
	}
	newestUnplaced := map[uint32]int64{}
	for i := range p.unplaced {
		s := &p.unplaced[i]
		if s.traits.has(tombstone) || s.id < newest[s.key] {
			s.marks |= compactable
		}
		if c.maySupersede(s) {
			newestUnplaced[s.key] = max(newestUnplaced[s.key], s.id)
		}
	}
	lastOffset := map[uint32]int64{}
	for i := len(p.log) - 1; i >= 0; i-- {
		s := &p.log[i]
		mayBeTombstone := s.traits.has(tombstone) || s.id == foreign // A Process does not say.
		if mayBeTombstone || !c.tookEffect(s) || s.offset < lastOffset[s.key] || s.id < newestUnplaced[s.key] {
			s.marks |= compactable
		}
		if c.maySupersede(s) {
			lastOffset[s.key] = max(lastOffset[s.key], s.offset)
		}
	}
}

func (c *Checker) maySupersede(s *stored) bool {
	return s.key != 0 && !s.traits.has(rejected) && (s.is(inferred) || c.outcomeOf(s) != aborted)
}

// mayHaveExpired says whether retention could have removed a copy by some
// moment. Only a later pass that began at or before it rules that out.
func (p *partition) mayHaveExpired(s *stored, by time.Duration) bool {
	return p.topic.expires() && !slices.ContainsFunc(p.passes, func(r *reader) bool {
		return r.at >= by && r.firstSurviving() <= s.offset
	})
}

// markMissing marks the copies that readers should have got and did not.
// Passes come last and in order, so that each can overrule what went before.
func (c *Checker) markMissing(p *partition) {
	slices.SortStableFunc(p.passes, func(a, b *reader) int { return cmp.Compare(a.at, b.at) })
	for _, r := range p.readers {
		if p.truncated {
			c.markReplaced(p, r)
		}
		if !r.isPass() {
			c.markJumped(p, r)
		}
	}
	for _, r := range p.passes {
		c.markAbsent(p, r)
	}
}

func (p *partition) miss(s *stored, by *reader) {
	s.marks |= missing
	p.missedBy[s], p.truncated = by, true
}

// markReplaced marks the copies in whose place a reader saw another record.
func (c *Checker) markReplaced(p *partition, r *reader) {
	log := cursor{log: p.log}
	for step := range r.steps.entries() {
		found := log.find(step)
		for i := log.at; i < len(p.log) && p.log[i].offset == step.offset; i++ {
			s := &p.log[i]
			// A consumer may finish a record long after fetching it, when it is itself the one replaced.
			stale := found.traits.has(acked) && found.ackedAt < s.ackedAt
			if s != found && !stale && s.ackedAt <= step.at && (!s.is(seen) || s.seenAt < step.at) {
				p.miss(s, r)
			}
		}
	}
}

// markJumped marks the copies that a consumer passed and that nobody saw. If
// somebody did, the fault is the consumer's: see findPollDisorder.
func (c *Checker) markJumped(p *partition, r *reader) {
	log := cursor{log: p.log}
	for from, to := range c.strides(p, r) {
		between := log.between(from.offset, to.offset)
		for i := range between {
			switch s := &between[i]; {
			case s.ackedAt > r.at:
			case s.is(compactable) || p.mayHaveExpired(s, to.at):
				s.marks |= cleaned
			case !c.visibleTo(r, s):
				s.marks |= withheld
			case !s.is(seen):
				p.miss(s, r)
			}
		}
	}
}

// markAbsent holds the whole log against one pass.
func (c *Checker) markAbsent(p *partition, r *reader) {
	shown, log := make([]bool, len(p.log)), cursor{log: p.log}
	for step := range r.steps.entries() {
		found := log.find(step)
		for i := log.at; i < len(p.log) && p.log[i].offset == step.offset; i++ {
			shown[i] = shown[i] || found == &p.log[i]
		}
	}
	firstSurviving := r.firstSurviving()
	for i := range p.log {
		s, beyond := &p.log[i], p.log[i].offset >= r.end
		switch {
		case shown[i]:
			s.marks &^= missing
		case s.ackedAt > r.at:
		case beyond && (!r.isFinal() || r.readCommitted):
		case !beyond && (s.is(compactable) || p.topic.expires() && s.offset < firstSurviving):
			s.marks |= cleaned
		case !c.visibleTo(r, s):
			s.marks |= withheld
		case s.seenAt <= r.at || r.isFinal() && !s.is(inferred):
			p.miss(s, r)
		}
	}
}
