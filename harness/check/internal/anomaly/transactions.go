package anomaly

import (
	"time"

	"kafkalab/harness/history"
)

// outcome is how a transaction ended. The higher, the more right a reader has to its records.
type outcome int8

const (
	aborted outcome = iota - 1
	open
	undecided
	committed
)

type transaction struct {
	outcome outcome
	// askedAt is when its end was first asked for.
	askedAt time.Duration
	// shown is a record of it that readers got, and hidden one that they were denied.
	shown, hidden place
}

func (t *transaction) end(e *history.Event) {
	if t.outcome == open || e.Start < t.askedAt {
		t.askedAt = e.Start
	}
	switch {
	case e.Name == "abort" && e.Status != history.Acked && t.outcome == undecided:
		// The commit may have gone through, which would be why the abort did not.
	case e.Name == "abort" || e.Status == history.Rejected:
		t.outcome = aborted
	case e.Status == history.Acked:
		t.outcome = committed
	default:
		t.outcome = undecided
	}
}

// outcomeOf takes a send outside any transaction as committed.
func (c *Checker) outcomeOf(s *stored) outcome {
	if s.txn == 0 {
		return committed
	}
	return c.txns.values[s.txn].outcome
}

// tookEffect says whether a copy is known to be one that read_committed readers must get.
func (c *Checker) tookEffect(s *stored) bool {
	outcome := c.outcomeOf(s)
	// A killed producer can leave an aborted copy that no event tells of.
	mayBeLeftOver := s.is(inferred) && (s.txn != 0 || s.actor == 0 && len(c.txns.values) > 1)
	if outcome == undecided || outcome == committed && mayBeLeftOver {
		return s.is(seenCommitted)
	}
	return outcome == committed
}

func (c *Checker) visibleTo(r *reader, s *stored) bool { return !r.readCommitted || c.tookEffect(s) }

// findDirtyReads counts each copy that a read_committed reader got without
// right, and notes which transactions read from which.
func (c *Checker) findDirtyReads(p *partition) {
	for _, r := range p.readers {
		if !r.readCommitted {
			continue
		}
		log := cursor{log: p.log}
		for step := range r.steps.entries() {
			s := log.find(step)
			if s.txn == 0 || !step.traits.has(readCommitted) {
				continue
			}
			if step.txn != 0 && !s.is(ambiguous) {
				c.depend(dependency{from: s.txn, to: step.txn, written: p.placeOf(s), read: true})
			}
			if !s.is(dirty) && c.isDirtyRead(p, s, r, step.at) {
				s.marks |= dirty
			}
		}
	}
}

func (c *Checker) isDirtyRead(p *partition, s *stored, r *reader, at time.Duration) bool {
	switch txn, name := &c.txns.values[s.txn], c.txns.texts[s.txn]; {
	case txn.outcome == aborted:
		c.report.Add(AbortedRead, "%v read %v under read_committed, though transaction %s was aborted", r, p.placeOf(s), name)
	case txn.outcome == open:
		c.report.Add(ReadBeforeCommit, "%v read %v under read_committed, though transaction %s never asked to commit", r, p.placeOf(s), name)
	case at < txn.askedAt:
		c.report.Add(ReadBeforeCommit, "%v read %v under read_committed at %v, before transaction %s asked to commit at %v",
			r, p.placeOf(s), moment(at), name, moment(txn.askedAt))
	default:
		return false
	}
	return true
}

// noteTransactions keeps what the checks across topics need of one partition.
func (c *Checker) noteTransactions(p *partition) {
	var previous *stored
	for i := range p.log {
		s := &p.log[i]
		if s.txn == 0 || s.is(ambiguous) {
			continue
		}
		txn := &c.txns.values[s.txn]
		switch {
		case s.is(missing) || s.is(withheld) && !s.is(seenCommitted):
			if txn.hidden.partition == nil && !s.is(inferred) {
				txn.hidden = p.placeOf(s)
			}
			continue
		case txn.shown.partition == nil && (s.is(seenCommitted) || s.is(seen) && c.tookEffect(s)):
			txn.shown = p.placeOf(s)
		}
		if !c.tookEffect(s) || s.is(contested|repeat) {
			continue
		}
		if previous != nil {
			c.depend(dependency{from: previous.txn, to: s.txn, written: p.placeOf(previous), followerID: s.id})
		}
		previous = s
	}
}

func (c *Checker) findTornTransactions() {
	for number, txn := range c.txns.values {
		if txn.shown.partition != nil && txn.hidden.partition != nil {
			c.report.Add(TornTransaction, "transaction %s shows %v, but not %v", c.txns.texts[number], txn.shown, txn.hidden)
		}
	}
}
