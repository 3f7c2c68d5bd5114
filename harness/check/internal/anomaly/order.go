package anomaly

// findSendDisorder counts each record that stands behind one that its producer
// sent later. It leaves out second copies and truncated records, whose odd
// places are findings of their own.
func (c *Checker) findSendDisorder(p *partition) {
	type sequence struct{ actor, key uint32 }
	newestAcked, newestOfKey := map[uint32]*stored{}, map[sequence]*stored{}
	for i := range p.log {
		s := &p.log[i]
		if s.actor == 0 || s.is(missing|repeat|ambiguous) {
			continue
		}
		if s.traits.has(acked) && !s.is(contested) {
			if ahead := overtaker(c, newestAcked, s.actor, s); ahead != nil {
				c.report.Add(SendBackwards, "%s had %v acknowledged, and record %d, which it sent later, at offset %d",
					c.actors.texts[s.actor], p.placeOf(s), ahead.id, ahead.offset)
			}
		}
		if s.key != 0 && s.is(seen) && c.tookEffect(s) {
			if ahead := overtaker(c, newestOfKey, sequence{s.actor, s.key}, s); ahead != nil && !p.mayBeCutOff(s, ahead) {
				c.report.Add(KeyReordered, "key %q: %v stands behind record %d at offset %d, which %s sent later",
					c.keys.texts[s.key], p.placeOf(s), ahead.id, ahead.offset, c.actors.texts[s.actor])
			}
		}
	}
}

// mayBeCutOff says whether a truncation could have removed s before the other copy was written.
func (p *partition) mayBeCutOff(s, other *stored) bool {
	return p.truncated && s.seenAt < other.started
}

// overtaker is the copy in a sequence that stands before s and was sent after it.
// If there is none, s becomes the newest of the sequence.
func overtaker[Sequence comparable](c *Checker, newest map[Sequence]*stored, sequence Sequence, s *stored) *stored {
	if ahead := newest[sequence]; ahead != nil && ahead.offset < s.offset && c.sentAfter(ahead, s) {
		return ahead
	}
	newest[sequence] = s
	return nil
}

// sentAfter compares two sends of one producer. A relay's IDs are those of its
// input, which it reads from several partitions and may read again.
func (c *Checker) sentAfter(a, b *stored) bool {
	if c.actors.values[a.actor].consumes {
		return a.started > b.started
	}
	return a.id > b.id
}
