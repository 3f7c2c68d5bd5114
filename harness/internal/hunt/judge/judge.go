// Package judge judges a round of a hunt from its history. It adds to the checker what
// only a workload that records every operation can show. docs/reference/hunt.md has the rules.
package judge

import (
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// Names in a round's history, and in its result.
const (
	// Workload is the actor of the settings that the clients share.
	Workload = "workload"
	// Began marks the start of the faults.
	Began = "faults"
	// Final is the last read of the log, and of the group's offsets.
	Final = "final"
	// Acknowledged is the count of such sends.
	Acknowledged = "acknowledged"
)

// The kinds of finding that only a hunt looks for.
const (
	// Unsent is a record that no client sent, or not with that key or value.
	Unsent check.Anomaly = "unsent"
	// LostCommit is a committed offset that went back behind an acknowledged commit.
	LostCommit check.Anomaly = "lost_commit"
)

// Kinds are those that a round can fail on.
var Kinds = []check.Anomaly{
	check.Lost, check.Unseen, check.Duplicate, check.ConflictingOffset, check.RejectedRead, check.AbortedRead, check.ReadBeforeCommit, check.SendBackwards,
	check.PollBackwards, check.PollSkip, check.KeyReordered, check.TornTransaction, check.TwoOwners, Unsent, LostCommit, check.Stuck, check.Protocol,
}

// Round fails on any finding.
func Round(e *check.Evidence, v *check.Verdict) {
	// What is stuck fails even a round that could then not be read to its end.
	var stuck []string
	for event := range e.Events(history.Stuck) {
		stuck = append(stuck, event.Text)
	}
	v.Never("stuck", stuck)

	sends := check.Sends(e)
	v.GivenAtLeast("records acknowledged", sends.Acked, 1)
	v.Count(Acknowledged, sends.Acked)
	e.Require(history.ReadEnd, Final)

	found := report{v, settingsIn(e)}
	// The faults are left out, or each sentence would name the first few as if they were its cause.
	anomalies := check.Anomalies(e.Where(func(event history.Event) bool { return event.Type != history.Fault }))
	for _, kind := range anomalies.Kinds() {
		switch {
		case kind == check.WriteCycle: // Kafka does not isolate transactions from each other.
		case kind == check.TwoOwners: // A member may have been evicted without knowing. See twoOwners.
		case kind == check.KeyReordered && sends.Failed() > 0: // A send that failed may land at any time. Order among the others is send_backwards.
		default:
			found.add(kind, anomalies.Count(kind), anomalies.Sentence(kind))
		}
	}
	found.examples(check.TwoOwners, "Two members of the group owned a partition, and both could commit", twoOwners(e))
	found.examples(Unsent, "A record was read that no client sent", unsent(e))
	found.examples(LostCommit, "A committed offset went back", lostCommits(e))
	skipped, repeated := processing(e)
	found.examples(check.Lost, "The group committed past a record that it never processed", skipped)
	found.examples(check.Duplicate, "Two committed transactions processed one record", repeated)

	var kinds []string
	for _, f := range v.Findings {
		kinds = append(kinds, string(f.Kind))
	}
	if e.Count(history.Defect) > 0 {
		kinds = append(kinds, string(check.Protocol)) // check.Judge makes the findings of those, and of what is stuck.
	}
	slices.Sort(kinds)
	v.Expect("findings", "["+strings.Join(slices.Compact(kinds), ", ")+"]", "[]")
}

type report struct {
	v *check.Verdict
	settings
}

func (r report) add(kind check.Anomaly, count int, sentence string) {
	if unsafe := r.permitting(kind); unsafe != "" {
		r.v.Found(kind, count, check.BlameSettings, "%s Kafka allows that with %s.", sentence, unsafe)
	} else {
		r.v.Found(kind, count, check.BlameUnknown, "%s", sentence)
	}
}

func (r report) examples(kind check.Anomaly, what string, cases []string) {
	switch len(cases) {
	case 0:
	case 1:
		r.add(kind, 1, fmt.Sprintf("%s: %s.", what, cases[0]))
	default:
		r.add(kind, len(cases), fmt.Sprintf("%s, %d times; for example, %s.", what, len(cases), cases[0]))
	}
}
