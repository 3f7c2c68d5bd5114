package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/faults"
)

// aimInterval is shorter than the briefest state, a commit.
const aimInterval = 2 * time.Millisecond

// aim waits for the fault's state, if it has one.
func (f *activeFault) aim() {
	for f.When != "" && !slices.Contains(f.States(), f.When) {
		if f.loadIsOver() {
			(*attempt.Attempt)(f.t).Abort(attempt.Ending{Status: history.Unreached, Reason: fmt.Sprint("there was no ", f.When)})
		}
		f.t.Elapse(aimInterval)
	}
}

func (f *activeFault) loadIsOver() bool { return f.t.Now() > f.Began+f.Duration }

// try is false if a part of a search's fault missed. In any other schedule, a miss ends the attempt.
func (f *activeFault) try(part func()) bool {
	if f.env.MayMiss() {
		return (*attempt.Attempt)(f.t).Try(part)
	}
	part()
	return true
}

func (f *activeFault) noteStates() {
	if f.States != nil {
		for _, state := range f.States() {
			f.met.Store(state, true)
		}
	}
}

func (f *activeFault) statesMet() string {
	var met []string
	for _, state := range faults.States {
		if _, was := f.met.Load(state); was {
			met = append(met, string(state))
		}
	}
	return strings.Join(met, " ")
}
