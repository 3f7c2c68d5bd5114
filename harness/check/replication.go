package check

import (
	"slices"
	"time"

	"kafkalab/harness/history"
)

// ReplicaStates is one partition's leader and ISR over time, as topic.Watch saw them.
type ReplicaStates []history.Event

// Replication gathers the states of the watched partition. Without any, the attempt is inconclusive.
func Replication(e *Evidence) ReplicaStates {
	e.Require(history.Replicas, "")
	return slices.Collect(e.Events(history.Replicas))
}

// Between keeps the states that were in force at any time between two moments.
func (s ReplicaStates) Between(from, to time.Duration) ReplicaStates {
	var kept ReplicaStates
	for i, state := range s {
		if state.T <= to && (i+1 == len(s) || s[i+1].T > from) {
			kept = append(kept, state)
		}
	}
	return kept
}

// FirstWithISR is when the ISR was first seen to have that size.
func (s ReplicaStates) FirstWithISR(size int) (time.Duration, bool) {
	for _, state := range s {
		if len(state.ISR) == size {
			return state.T, true
		}
	}
	return 0, false
}

// SmallestISR is the size of the smallest ISR, or -1 if nothing was seen.
func (s ReplicaStates) SmallestISR() int {
	if len(s) == 0 {
		return -1
	}
	return len(slices.MinFunc(s, func(a, b history.Event) int { return len(a.ISR) - len(b.ISR) }).ISR)
}

// Leaders is how many different nodes led the partition.
func (s ReplicaStates) Leaders() int { return distinctLeaders(s) }

// Controllers is how many different nodes were seen as the active controller.
// A new one restarts every broker's session, which delays fencing.
func Controllers(e *Evidence) int {
	return distinctLeaders(slices.Collect(e.Events(history.Controller)))
}

func distinctLeaders(events []history.Event) int {
	leaders := map[int32]bool{}
	for _, e := range events {
		if e.Leader >= 0 {
			leaders[e.Leader] = true
		}
	}
	return len(leaders)
}

// Last is the last state that was seen. With none, it has no leader.
func (s ReplicaStates) Last() history.Event {
	if len(s) == 0 {
		return history.Event{Leader: -1}
	}
	return s[len(s)-1]
}
