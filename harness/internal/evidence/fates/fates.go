// Package fates works out, from a scenario's history alone, what became of each
// record. The judge and the report both read it.
package fates

import (
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// What a scenario may expect, as run.json names it.
const (
	Lost       = "lost"
	Duplicated = "duplicated"
	Reordered  = "reordered"
	Failed     = "failed"
	Unknown    = "unknown"
	Unmatched  = "unmatched"
	Crashed    = "crashed"

	LongestOutage = "longest_outage"
	PublishP99    = Publish + "_p99"
	EndToEndP99   = EndToEnd + "_p99"
)

// The names of the counts, and of the durations.
var (
	Counts    = []string{Lost, Duplicated, Reordered, Failed, Unknown, Unmatched, Crashed}
	Durations = []string{LongestOutage, PublishP99, EndToEndP99}
)

// The two latencies run from when a record was due: to its acknowledgement, and to its first arrival.
const (
	Publish  = "publish"
	EndToEnd = "e2e"
)

// The names of history.Fate events, beside Failed and Unknown.
const (
	Acked   = "acked"
	Arrived = "arrived"
	// Late is a first arrival, behind a later record of the same key.
	Late = "late"
	// Stored is a record that did not arrive, and that the input topic has.
	Stored = "stored"
)

// The marks in a scenario's history.
const (
	// BeganMark is when the first record after the warm-up, ID, fell due. Value is the rate.
	BeganMark = "load began"
	// DrainedMark ends the wait for the readers. Its Error says why what is missing proves no loss.
	DrainedMark = "drained"
	// ExampleMark describes, in its Error, one record of the count that its Actor names.
	ExampleMark = "example"
	// CaveatMark has, in its Error, a sentence for the verdict.
	CaveatMark = "caveat"
	// CrashMark is an instance of the app exiting by itself.
	CrashMark = "crashed"
	// FaultMark ends a fault that was due at Start. Its Case labels the fault's other events.
	FaultMark = "fault over"
)

// The measures in a scenario's history.
const (
	// OutageMeasure is the longest that a key's records waited and none got on.
	OutageMeasure = "outage_seconds"
	// UnmatchedMeasure is the whole count.
	UnmatchedMeasure = "unmatched_records"
	// LimitPrefix starts the name of each expectation.
	LimitPrefix = "expect."
)

// Tally is the outcome of a scenario's load. Its memory grows with the anomalies, and not with the records.
type Tally struct {
	// Began is when the load began, and zero if it never did.
	Began time.Duration
	first int64
	rate  float64

	// Records has the ids behind each count but Unmatched and Crashed.
	Records map[string]*roaring.Bitmap
	// Counts has each of Counts, and Acked and Arrived. Duplicated counts the copies beyond a record's first.
	Counts   map[string]int
	Examples map[string][]string
	// LostByKafka is the lost records that the input topic does not have either.
	LostByKafka int
	// Drained says that the run got as far as the wait for the readers. Unproven is why that wait proves no loss.
	Drained  bool
	Unproven string

	Outage  time.Duration
	Faults  []Fault
	Limits  []history.Event
	Caveats []string
}

// Count goes through a history once.
func Count(e *check.Evidence) *Tally {
	y := &Tally{Counts: map[string]int{}, Examples: map[string][]string{}}
	sets := map[string]*roaring.Bitmap{}
	for _, name := range []string{Acked, Failed, Unknown, Arrived, Late, Stored, Duplicated} {
		sets[name] = roaring.New()
	}
	for event := range e.Events(history.Fate, history.Mark, history.Measure) {
		switch event.Type {
		case history.Fate:
			y.addFate(sets, event)
		case history.Mark:
			y.addMark(event)
		default:
			y.addMeasure(event)
		}
	}
	y.Records = map[string]*roaring.Bitmap{
		Acked: sets[Acked], Failed: sets[Failed], Unknown: sets[Unknown],
		Arrived: sets[Arrived], Lost: roaring.AndNot(sets[Acked], sets[Arrived]), Duplicated: sets[Duplicated], Reordered: sets[Late],
	}
	for name, ids := range y.Records {
		if name != Duplicated {
			y.Counts[name] = int(ids.GetCardinality())
		}
	}
	y.LostByKafka = y.Counts[Lost] - int(y.Records[Lost].AndCardinality(sets[Stored]))
	return y
}

func (y *Tally) addFate(sets map[string]*roaring.Bitmap, e history.Event) {
	set, from, to := sets[e.Name], uint64(e.ID), uint64(e.ID+e.Records())
	if set == nil || e.ID < 0 || to <= from || to > roaring.MaxUint32 {
		return
	}
	if copies := set.CardinalityInRange(from, to); e.Name == Arrived && copies > 0 {
		y.Counts[Duplicated] += int(copies)
		again := roaring.New()
		again.AddRange(from, to)
		again.And(set)
		sets[Duplicated].Or(again)
	}
	set.AddRange(from, to)
}

func (y *Tally) addMark(e history.Event) {
	switch e.Name {
	case BeganMark:
		y.Began, y.first, y.rate = e.T, e.ID, e.Value
	case DrainedMark:
		y.Drained, y.Unproven = true, e.Error
	case ExampleMark:
		y.Examples[e.Actor] = append(y.Examples[e.Actor], e.Error)
	case CaveatMark:
		y.Caveats = append(y.Caveats, e.Error)
	case CrashMark:
		y.Counts[Crashed]++
	case FaultMark:
		y.addFault(e)
	}
}

func (y *Tally) addMeasure(e history.Event) {
	switch {
	case e.Name == OutageMeasure:
		y.Outage = max(y.Outage, Seconds(e.Value))
	case e.Name == UnmatchedMeasure:
		y.Counts[Unmatched] = int(e.Value)
	case strings.HasPrefix(e.Name, LimitPrefix):
		e.Name = strings.TrimPrefix(e.Name, LimitPrefix)
		y.Limits = append(y.Limits, e)
	default:
		y.addLatency(e)
	}
}

// proven says whether the records that did not arrive are lost. An output that is
// matched wrongly would look like the loss of all of them.
func (y *Tally) proven() bool { return y.Drained && y.Unproven == "" && y.Counts[Arrived] > 0 }

// Lag is what Lost is called unless it is proven.
const Lag = "lag"

// Word is what to call a count.
func (y *Tally) Word(count string) string {
	if count == Lost && !y.proven() {
		return Lag
	}
	return count
}

// Due is when a record fell due, on the history's clock.
func (y *Tally) Due(id int64) time.Duration { return y.Began + Seconds(float64(id-y.first)/y.rate) }

// Seconds turns a measure into a duration.
func Seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
