package faults

import (
	"sync"
	"time"
)

// lasts is how long a state counts as current after a sign of it.
var lasts = map[State]time.Duration{
	Election: 500 * time.Millisecond, ISRChange: 500 * time.Millisecond, Rebalance: 300 * time.Millisecond,
	OpenTransaction: 15 * time.Millisecond, Committing: 15 * time.Millisecond, Producing: 15 * time.Millisecond,
}

// Recent has when each state was last seen. It is safe for concurrent use.
type Recent struct{ seen sync.Map }

// Touch notes that a state has just been seen.
func (r *Recent) Touch(state State) { r.seen.Store(state, time.Now()) }

// Now lists the states that are current.
func (r *Recent) Now() (current []State) {
	for state, at := range r.seen.Range {
		if time.Since(at.(time.Time)) < lasts[state.(State)] {
			current = append(current, state.(State))
		}
	}
	return current
}
