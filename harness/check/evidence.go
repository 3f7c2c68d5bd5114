// Package check judges histories. Everything here is a pure function of the
// evidence, so a run folder gives the same verdicts on any machine.
package check

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/latency"
)

// Evidence is what one attempt left behind. Events are streamed for each
// question, so that a long history is never held in memory.
//
// A judge that asks for a mark, timer, parameter, measure, histogram, required event or whole read
// that is not there gets zero, and Judge makes the attempt inconclusive. First and Optional allow absence.
type Evidence struct {
	events     iter.Seq2[history.Event, error]
	histograms map[string]*latency.Histogram
	// whole and unreadable are shared with every narrower view.
	whole      *Evidence
	unreadable *error
	// gaps is nil outside Judge, and in an Optional view. scope names the view in a gap's reason.
	gaps  *gaps
	scope string
}

// NewEvidence wraps a history that can be read many times, and its histograms by name.
func NewEvidence(events iter.Seq2[history.Event, error], histograms map[string]*latency.Histogram) *Evidence {
	e := &Evidence{events: events, histograms: histograms, unreadable: new(error)}
	e.whole = e
	return e
}

// Events yields the events of the given types, or all of them.
func (e *Evidence) Events(types ...history.Type) iter.Seq[history.Event] {
	return func(yield func(history.Event) bool) {
		for event, err := range e.events {
			if err != nil {
				*e.unreadable = err
				return
			}
			if (len(types) == 0 || slices.Contains(types, event.Type)) && !yield(event) {
				return
			}
		}
	}
}

// Where narrows the evidence to the events that keep accepts.
func (e *Evidence) Where(keep func(history.Event) bool) *Evidence {
	narrow := *e
	narrow.events = func(yield func(history.Event, error) bool) {
		for event, err := range e.events {
			if (err != nil || keep(event)) && !yield(event, err) {
				return
			}
		}
	}
	return &narrow
}

// of adds to the scope of a view that Where has just made.
func (e *Evidence) of(kind, name string) *Evidence {
	e.scope += fmt.Sprintf(" of the %s %q", kind, name)
	return e
}

// Case narrows the evidence to one variant of the experiment.
func (e *Evidence) Case(name string) *Evidence {
	return e.Where(func(event history.Event) bool { return event.Case == name }).of("case", name)
}

// Actor narrows the evidence to what one producer, consumer or broker did or underwent.
func (e *Evidence) Actor(name string) *Evidence {
	return e.Where(func(event history.Event) bool { return event.Actor == name }).of("actor", name)
}

// Between narrows the evidence to a stretch of time.
func (e *Evidence) Between(from, to time.Duration) *Evidence {
	return e.Where(func(event history.Event) bool { return from <= event.T && event.T <= to })
}

// Group leaves out the events of every other consumer group.
func (e *Evidence) Group(name string) *Evidence {
	return e.Where(func(event history.Event) bool { return event.Group == "" || event.Group == name }).of("group", name)
}

// First finds the first event with a type and a name, where its absence means something. Otherwise, use Require.
func (e *Evidence) First(kind history.Type, name string) (history.Event, bool) {
	for event := range e.Events(kind) {
		if event.Name == name {
			return event, true
		}
	}
	return history.Event{}, false
}

// Timer is the length of a timer that was in force, by its Kafka name.
func (e *Evidence) Timer(name string) time.Duration { return e.Require(history.Timer, name).Duration }

// Param is the value that one of the experiment's parameters had. It is the same in every narrower view.
func (e *Evidence) Param(name string) int {
	whole := *e.whole
	whole.gaps = e.gaps
	return int(whole.Require(history.Param, name).Count)
}

// Client is the library of the first producer or consumer, such as "franz-go".
func (e *Evidence) Client() string {
	for settings := range e.whole.Events(history.Settings) {
		if settings.Name != "" {
			return settings.Name
		}
	}
	return ""
}

// Marked is when a mark was made.
func (e *Evidence) Marked(name string) time.Duration { return e.Require(history.Mark, name).T }

// Count is how many events of a type there are.
func (e *Evidence) Count(kind history.Type) int {
	n := 0
	for range e.Events(kind) {
		n++
	}
	return n
}

// Measure is the first value that was noted under a name.
func (e *Evidence) Measure(name string) float64 { return e.Require(history.Measure, name).Value }

// Latency is the histogram with that name.
func (e *Evidence) Latency(name string) *latency.Histogram {
	if h, ok := e.histograms[name]; ok {
		return h
	}
	e.lacks(fmt.Sprintf("the histogram %q", name), "it beside the history", "none")
	return latency.New()
}
