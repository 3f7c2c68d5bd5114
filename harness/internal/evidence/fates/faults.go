package fates

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/history"
)

// Phases are the stretches around a fault. A record belongs to the one in which it fell due,
// but one that was still under way when the fault began belongs to During.
var Phases = []string{Before, During, After}

// The phases.
const (
	Before = "before"
	During = "during"
	After  = "after"
)

// Nobody is the victim of a fault that missed.
const Nobody = "nobody"

// Margin is the length of Before and After.
const Margin = 5 * time.Second

// Fault is one entry of the timeline, as it happened.
type Fault struct {
	// Case is FaultCase of its place in the timeline.
	Case string
	// Planned is as the scenario has it, such as "kill leader", and Victim who that turned out to be.
	Planned, Victim string
	From, To        time.Duration
	// P99 is by P99Name. A phase with no records has none.
	P99 map[string]time.Duration
}

// FaultCase labels the events of the i-th fault, from zero.
func FaultCase(i int) string { return fmt.Sprint("fault_", i+1) }

// P99Name names a latency in a phase: "e2e_p99_during".
func P99Name(latency, phase string) string { return latency + "_p99_" + phase }

// SecondsSuffix follows P99Name in the history.
const SecondsSuffix = "_seconds"

func (y *Tally) addFault(e history.Event) {
	f := Fault{Case: e.Case, Planned: e.Name, Victim: e.Actor, From: e.Start, To: e.T, P99: map[string]time.Duration{}}
	y.Faults = append(y.Faults, f)
	slices.SortStableFunc(y.Faults, func(a, b Fault) int { return cmp.Compare(a.From, b.From) })
}

func (y *Tally) addLatency(e history.Event) {
	name, isTime := strings.CutSuffix(e.Name, SecondsSuffix)
	if i := slices.IndexFunc(y.Faults, func(f Fault) bool { return f.Case == e.Case }); isTime && i >= 0 {
		y.Faults[i].P99[name] = Seconds(e.Value)
	}
}
