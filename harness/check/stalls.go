package check

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/history"
)

// overrun is a duration that passed its upper bound.
type overrun struct {
	name     string
	took, by time.Duration
}

// blameStalls adds an unmet precondition for each overrun, if the lab's own stalls can
// account for all of them. Whatever else is unmet keeps the fail: no stall loses a record.
func (v *Verdict) blameStalls(e *Evidence) {
	overruns, unmet := v.overruns, 0
	v.overruns = nil // A verdict equals its stored copy.
	for _, c := range v.Checks {
		if c.Kind != Precondition && !c.Held {
			unmet++
		}
	}
	if unmet == 0 || unmet > len(overruns) {
		return
	}
	stalls := slices.Collect(e.Events(history.Stall))
	if slices.ContainsFunc(overruns, func(o overrun) bool { return mostStalled(stalls, o.took) < o.by }) {
		return
	}
	for _, o := range overruns {
		v.GivenThat("the time that this machine gave the lab no CPU", false,
			fmt.Sprintf("less than the %v by which %s ran over", round(o.by), o.name), mostStalled(stalls, o.took))
	}
}

// mostStalled looks at every stretch of that length, since a bound does not say when its duration began.
func mostStalled(stalls []history.Event, length time.Duration) (most time.Duration) {
	for i, first := range stalls {
		var stalled time.Duration
		end := first.Start + length
		for _, stall := range stalls[i:] {
			if stall.Start >= end {
				break
			}
			stalled += min(stall.T, end) - stall.Start
		}
		most = max(most, stalled)
	}
	return most
}

// suspension is longer than a busy machine keeps the lab waiting, and long enough to run out a client's timeouts.
const suspension = 5 * time.Second

// beyondExcuse is the damage that no timeout explains.
var beyondExcuse = []Anomaly{Lost, ConflictingOffset, AbortedRead, ReadBeforeCommit, TornTransaction}

// excuseSuspension takes back a fail or an error if the lab stood still, as after Ctrl-Z or on a laptop that slept: its
// waits and its clients' timeouts then ran out by no fault of the target's. Damage that is beyondExcuse still
// counts, and so does a broken invariant, unless a request failed.
func (v *Verdict) excuseSuspension(e *Evidence) {
	if v.Outcome != Fail && v.Outcome != Error {
		return
	}
	requestFailed := slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Exchange != nil })
	damaged := slices.ContainsFunc(v.Unplanned(), func(f Finding) bool { return slices.Contains(beyondExcuse, f.Kind) })
	if damaged || v.unmet(Invariant) != "" && !requestFailed {
		return
	}
	for stall := range e.Events(history.Stall) {
		if stall.Took() >= suspension {
			v.Outcome, v.Findings = Inconclusive, slices.DeleteFunc(v.Findings, func(f Finding) bool { return f.Kind == Stuck || f.Kind == Protocol })
			v.Reason = fmt.Sprintf("the lab was suspended for %v, which may be the cause of this: %s", round(stall.Took()), v.Reason)
			return
		}
	}
}
