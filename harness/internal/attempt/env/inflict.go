package env

import (
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
)

// recorder and victim stand for lab.T and fault.Victim, whose packages import this one.
type (
	recorder interface {
		Now() time.Duration
		Record(history.Event)
	}
	victim[T recorder] interface {
		Name() string
		Undergo(t T, action string)
	}
)

// Inflict makes a victim undergo an action, which goes into the history as an interval.
func Inflict[T recorder](t T, v victim[T], action cluster.Action) {
	start := t.Now()
	v.Undergo(t, string(action))
	t.Record(history.Event{Type: history.Fault, Name: string(action), Actor: v.Name(), Start: start})
}
