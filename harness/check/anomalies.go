package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/check/internal/anomaly"
	"kafkalab/harness/history"
)

// Anomaly is a kind of finding. docs/reference/checker.md has the exact rules.
type Anomaly string

// The kinds of anomaly.
const (
	// Lost is an acknowledged record that a later reader proved absent.
	Lost = Anomaly(anomaly.Lost)
	// Unseen is an acknowledged record that nobody read far enough to see.
	Unseen = Anomaly(anomaly.Unseen)
	// Duplicate is a record that the log has twice.
	Duplicate = Anomaly(anomaly.Duplicate)
	// ConflictingOffset is one offset with two records, or an acknowledgement with the wrong offset.
	ConflictingOffset = Anomaly(anomaly.ConflictingOffset)
	// RejectedRead is a record that was read, though its send was rejected.
	RejectedRead = Anomaly(anomaly.RejectedRead)
	// AbortedRead is a record of an aborted transaction that was read under read_committed.
	AbortedRead = Anomaly(anomaly.AbortedRead)
	// ReadBeforeCommit is a record that was read under read_committed before its commit was asked for.
	ReadBeforeCommit = Anomaly(anomaly.ReadBeforeCommit)
	// SendBackwards is a producer's later send acknowledged at an earlier offset.
	SendBackwards = Anomaly(anomaly.SendBackwards)
	// PollBackwards is a consumer going back with no rebalance or seek.
	PollBackwards = Anomaly(anomaly.PollBackwards)
	// PollSkip is a consumer passing over a record that is in the log.
	PollSkip = Anomaly(anomaly.PollSkip)
	// KeyReordered is a record that stands behind a later one of the same key and producer.
	KeyReordered = Anomaly(anomaly.KeyReordered)
	// TornTransaction is a transaction of which only a part took effect.
	TornTransaction = Anomaly(anomaly.TornTransaction)
	// WriteCycle is committed transactions that each come before the other.
	// Kafka allows it when concurrent transactions write to one partition.
	WriteCycle = Anomaly(anomaly.WriteCycle)
	// TwoOwners is two members of a group holding one partition at once.
	TwoOwners = Anomaly(anomaly.TwoOwners)
)

var anomalyOrder = []Anomaly{
	Lost, Unseen, Duplicate, ConflictingOffset, RejectedRead, AbortedRead, ReadBeforeCommit,
	SendBackwards, PollBackwards, PollSkip, KeyReordered, TornTransaction, WriteCycle, TwoOwners,
}

// Findings is the anomalies of one history.
type Findings struct {
	report anomaly.Report
	// after names the faults in that history, and scope the part of the attempt that it is.
	after, scope string
}

// Anomalies looks for every kind of anomaly, in one pass over the evidence. A
// history that is too large to check counts as unreadable, which Judge makes an error.
func Anomalies(e *Evidence) *Findings {
	checker := anomaly.New()
	var ownership, faults []history.Event
	for event := range e.Events() {
		if err := checker.Add(&event); err != nil {
			*e.unreadable = err
			return &Findings{}
		}
		if event.Type == history.Fault {
			faults = append(faults, event)
		}
		if slices.Contains(ownershipEvents, event.Type) {
			ownership = append(ownership, event)
		}
	}
	report := checker.Report()
	for _, overlap := range tenuresOf(ownership).TwoOwners() {
		report.Add(anomaly.TwoOwners, "%s", overlap)
	}
	return &Findings{report, afterFaults(faults), e.scope}
}

// Count is how often a kind was found.
func (f *Findings) Count(kind Anomaly) int { return f.report[anomaly.Kind(kind)].Count }

// Examples describes the first few findings of a kind. The same history always gives the same.
func (f *Findings) Examples(kind Anomaly) []string {
	return slices.Clone(f.report[anomaly.Kind(kind)].Examples)
}

// Kinds is the kinds that were found, in the order of their declaration.
func (f *Findings) Kinds() []Anomaly {
	var kinds []Anomaly
	for _, kind := range anomalyOrder {
		if f.Count(kind) > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// ExpectAnomalies states that every kind in shown was found, and none outside
// shown and tolerated. It keeps a finding and a count for each kind found, and as a fact
// those that are not merely tolerated.
func (v *Verdict) ExpectAnomalies(f *Findings, shown, tolerated []Anomaly) {
	held := !slices.ContainsFunc(shown, func(kind Anomaly) bool { return f.Count(kind) == 0 })
	var repeatable []Anomaly
	var observed []string
	for _, kind := range f.Kinds() {
		if predicted := slices.Contains(shown, kind); predicted || !slices.Contains(tolerated, kind) {
			repeatable, held = append(repeatable, kind), held && predicted
		}
		observed = append(observed, fmt.Sprintf("%d %s (%s)", f.Count(kind), kind, f.Examples(kind)[0]))
		v.Count(string(kind), f.Count(kind))
	}
	expected := listAnomalies(shown)
	if len(tolerated) > 0 {
		expected += " (tolerating " + listAnomalies(tolerated) + ")"
	}
	v.add(Expectation, "anomalies", expected, cmp.Or(strings.Join(observed, "; "), "none"), held)
	v.Checks[len(v.Checks)-1].Label = "anomalies" + f.scope
	v.Fact("anomalies", listAnomalies(repeatable))
	v.addAnomalies(f, slices.Concat(shown, tolerated))
}

func listAnomalies(kinds []Anomaly) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, string(kind))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
