package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
)

// aimInterval is shorter than the briefest state, a commit.
const aimInterval = 2 * time.Millisecond

// unansweredFor is how long a Produce is held back before a fault that is aimed at one: long enough for an app that does not wait for it to go on.
const unansweredFor = time.Second

// aim waits for the fault's state, if it has one. An instance of the app is reserved in the same instant, and returned.
func (f *activeFault) aim() (reserved []faults.Victim) {
	isIn := func(name string) bool { return slices.Contains(f.States(name), f.When) }
	for f.When != "" {
		if f.Who != faults.App || f.Do.OnRequest || f.Do.InTurn {
			if isIn(f.Victim) {
				break
			}
		} else if victim, err := f.taken.takeFirst(slices.DeleteFunc(f.inOrder(f.everyone()), func(v faults.Victim) bool { return !isIn(v.Name) })); err == nil {
			return []faults.Victim{victim}
		}
		if f.loadIsOver() {
			(*attempt.Attempt)(f.t).Abort(attempt.Ending{Status: history.Unreached, Reason: fmt.Sprint("there was no ", f.When)})
		}
		f.t.Elapse(aimInterval)
	}
	return nil
}

// holdProduce holds back the victim's next Produce, if the fault is aimed at one. The broker never gets it: drop ends its connection.
func (f *activeFault) holdProduce(victim faults.Victim) (drop func()) {
	if f.When != faults.Producing || f.Who != faults.App || f.Do.OnRequest {
		return func() {}
	}
	const comesWithin = 5 * time.Second // Other faults may be waiting for the victim.
	soon := (*lab.T)((*attempt.Attempt)(f.t).With(f.env.MissingAt(time.Now().Add(comesWithin))))
	trap := network.Catch(soon, victim.Link, network.Produce, 1)
	trap.AwaitFollower(0)
	f.t.Elapse(unansweredFor)
	return func() { trap.Drop(0) }
}

func (f *activeFault) loadIsOver() bool { return f.t.Now() > f.Began+f.Duration }

// try runs a part of a fault, and is false if that missed. If the fault may not miss, a miss ends the attempt.
func (f *activeFault) try(part func()) bool {
	if f.env.MayMiss() {
		return (*attempt.Attempt)(f.t).Try(part)
	}
	part()
	return true
}

func (f *activeFault) noteStates(victim faults.Victim) {
	if f.States != nil {
		for _, state := range f.States(victim.Name) {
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
