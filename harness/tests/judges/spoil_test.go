package judges

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"kafkalab/harness/history"
)

// selection picks events, and names them for the test's title.
type selection struct {
	name  string
	match func(history.Event) bool
}

var (
	sends     = of(history.Send)
	processes = of(history.Process)
	faults    = of(history.Fault)
	states    = of(history.Replicas)
	finalRead = reads("final")
)

func of(kind history.Type) selection {
	return selection{string(kind), func(e history.Event) bool { return e.Type == kind }}
}

func reads(pass string) selection { return of(history.Read).named(pass) }

func (s selection) where(what string, match func(history.Event) bool) selection {
	return selection{s.name + " " + what, func(e history.Event) bool { return s.match(e) && match(e) }}
}

func (s selection) named(name string) selection {
	return s.where(name, func(e history.Event) bool { return e.Name == name })
}

func (s selection) in(variant string) selection {
	return s.where("in "+variant, func(e history.Event) bool { return e.Case == variant })
}

func (s selection) by(actor string) selection {
	return s.where("by "+actor, func(e history.Event) bool { return e.Actor == actor })
}

func (s selection) group(name string) selection {
	return s.where("of "+name, func(e history.Event) bool { return e.Group == name })
}

func (s selection) key(key string) selection {
	return s.where("with key "+key, func(e history.Event) bool { return e.Key != nil && *e.Key == key })
}

func (s selection) id(id int64) selection {
	return s.where(fmt.Sprint("of record ", id), func(e history.Event) bool { return e.ID == id })
}

// last is the index of the last event that matches, or -1.
func (s selection) last(events []history.Event) int {
	for i, e := range slices.Backward(events) {
		if s.match(e) {
			return i
		}
	}
	return -1
}

// spoiling edits a copy of an attempt. Events share their keys, slices and maps with the
// original, so replace those instead of writing to them.
type spoiling struct {
	name    string
	touches selection
	apply   func(*attempt)
	excuse  string
}

// removed takes out every such event.
func removed(s selection) spoiling {
	return spoiling{name: "every " + s.name + " removed", touches: s, apply: func(a *attempt) { a.events = slices.DeleteFunc(a.events, s.match) }}
}

// changed edits every such event.
func changed(s selection, how string, edit func(*history.Event)) spoiling {
	return spoiling{name: "every " + s.name + " " + how, touches: s, apply: func(a *attempt) {
		for i, e := range a.events {
			if s.match(e) {
				edit(&a.events[i])
			}
		}
	}}
}

func atLast(s selection, how string, apply func(a *attempt, i int)) spoiling {
	return spoiling{name: "last " + s.name + " " + how, touches: s, apply: func(a *attempt) {
		if i := s.last(a.events); i >= 0 {
			apply(a, i)
		}
	}}
}

// lastChanged edits the last such event.
func lastChanged(s selection, how string, edit func(*history.Event)) spoiling {
	return atLast(s, how, func(a *attempt, i int) { edit(&a.events[i]) })
}

// followed puts an edited copy behind the last such event.
func followed(s selection, how string, edit func(*history.Event)) spoiling {
	return atLast(s, how, func(a *attempt, i int) {
		a.events = slices.Insert(a.events, i+1, a.events[i])
		edit(&a.events[i+1])
	})
}

func isRange(e history.Event) bool {
	return (e.Type == history.Send || e.Type == history.Read) && e.Count > 1
}

// dropped takes out the last such event or, of a range, its last record.
func dropped(s selection) spoiling {
	return atLast(s, "dropped", func(a *attempt, i int) {
		if isRange(a.events[i]) {
			a.events[i].Count--
		} else {
			a.events = slices.Delete(a.events, i, i+1)
		}
	})
}

// doubled repeats the last such event. In a log, the second copy has the next offset.
func doubled(s selection) spoiling {
	return followed(s, "doubled", func(e *history.Event) {
		if e.Type == history.Read {
			e.ID, e.Offset, e.Count = e.ID+e.Records()-1, e.Offset+e.Records(), 0
		}
	})
}

// swapped makes the last such record change places with the one before it that has its partition and key.
func swapped(s selection) spoiling {
	return atLast(s, "swapped", func(a *attempt, i int) {
		later := &a.events[i]
		j := s.where("", func(e history.Event) bool {
			return e.Topic == later.Topic && e.Partition == later.Partition && reflect.DeepEqual(e.Key, later.Key)
		}).last(a.events[:i])
		if j < 0 {
			return
		}
		earlier := &a.events[j]
		earlier.ID, later.ID = later.ID, earlier.ID
		if later.Type != history.Read { // A log's offsets stay in order. A consumer's go with the records.
			earlier.Offset, later.Offset = later.Offset, earlier.Offset
		}
	})
}

// answered gives every such event an error code.
func answered(s selection, code int16) spoiling {
	return changed(s, fmt.Sprint("answered with ", code), func(e *history.Event) { e.Code = code })
}

// ended gives the last such send or transaction a status.
func ended(s selection, status history.Status) spoiling {
	return lastChanged(s, string(status), func(e *history.Event) { e.Status, e.TimedOut, e.Code = status, false, 0 })
}

// lasting gives every such send or fault a length.
func lasting(s selection, d time.Duration) spoiling {
	return changed(s, fmt.Sprint("lasting ", d), func(e *history.Event) { e.Start = e.T - d })
}

// delayed moves every such event's time.
func delayed(s selection, d time.Duration) spoiling {
	return changed(s, fmt.Sprint("delayed by ", d), func(e *history.Event) { e.T += d })
}

// measured gives every measure of that name, in a case, a value.
func measured(variant, name string, value float64) spoiling {
	return changed(of(history.Measure).named(name).in(variant), fmt.Sprint("at ", value), func(e *history.Event) { e.Value = value })
}

// histogramsSwapped exchanges two histograms.
func histogramsSwapped(one, other string) spoiling {
	return spoiling{name: "histograms " + one + " and " + other + " swapped", apply: func(a *attempt) {
		if a.histograms[one] != nil && a.histograms[other] != nil {
			a.histograms[one], a.histograms[other] = a.histograms[other], a.histograms[one]
		}
	}}
}
