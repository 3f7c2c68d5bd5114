package check

import (
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/history"
)

// Judge runs a judge over the evidence and decides the outcome.
//
// A broken invariant outranks an error, which outranks an inconclusive. The
// other checks count only if the attempt ran to its end: half a history shows
// every unread record as lost.
func Judge(e *Evidence, judge func(*Evidence, *Verdict)) Verdict {
	v := decide(e, judge)
	v.addBrokenCounts(e)
	v.addDefects(e)
	v.excuseSuspension(e)
	return v
}

func decide(e *Evidence, judge func(*Evidence, *Verdict)) Verdict {
	end, ended := e.First(history.End, "")
	if !ended {
		end = history.Event{Status: history.Broken, Error: "the history has no end event: the lab was killed, or the file is cut short"}
	}
	if end.Status == history.Skipped {
		return bare(Skip, end.Error)
	}

	v, missing, panicked := judgeWithGaps(e, judge)
	v.blameStalls(e)
	switch {
	case *e.unreadable != nil:
		return bare(Error, fmt.Sprint("the history is unreadable: ", *e.unreadable))
	case end.Status != history.Completed:
		return cutShort(v, end)
	case v.unmet(Invariant) != "":
		v.Outcome, v.Reason = Fail, v.unmet(Invariant)
	case panicked != nil && !missing:
		return bare(Error, fmt.Sprint("the judge panicked: ", panicked))
	case v.unmet(Precondition) == "" && v.unmet(Expectation) != "":
		v.Outcome, v.Reason = Fail, v.unmet(Expectation)
	case end.Error != "":
		v.Outcome, v.Reason = Error, end.Error
	case v.unmet(Precondition) != "":
		v.Outcome, v.Reason = Inconclusive, v.unmet(Precondition)
	case !v.testsAnything():
		v.Outcome, v.Reason = Error, "the judge expects nothing, so the experiment cannot fail"
	}
	return v
}

func runJudge(e *Evidence, v *Verdict, judge func(*Evidence, *Verdict)) (panicked any) {
	defer func() { panicked = recover() }()
	judge(e, v)
	return nil
}

// cutShort is the verdict on an attempt that did not complete. Of all that the
// judge found, only broken invariants, failed requests and CountSoFar are still evidence.
func cutShort(found Verdict, end history.Event) Verdict {
	v := bare(Error, end.Error)
	switch end.Status {
	case history.Expired, history.Contradicted:
		v.Outcome = Fail
	case history.Unreached:
		v.Outcome = Inconclusive
	}
	for _, name := range found.soFar {
		v.Counts[name] = found.Counts[name]
	}
	for _, c := range found.Checks {
		if c.Kind == Invariant && !c.Held {
			v.Checks = append(v.Checks, c)
			v.Outcome, v.Reason = Fail, c.String()+"; "+v.Reason
		}
	}
	for _, f := range found.Findings {
		if f.Exchange != nil {
			v.Findings = append(v.Findings, f)
		}
	}
	return v
}

// bare has empty collections rather than nil ones, which would be null in run.json.
func bare(outcome Outcome, reason string) Verdict {
	return Verdict{
		Outcome: outcome, Reason: reason,
		Checks: []Check{}, Facts: map[string]any{}, Counts: map[string]int64{}, Metrics: map[string]Metric{},
	}
}

func (v *Verdict) unmet(kind Kind) string {
	var unmet []string
	for _, c := range v.Checks {
		if c.Kind == kind && !c.Held {
			unmet = append(unmet, c.String())
		}
	}
	return strings.Join(unmet, "; ")
}

func (v *Verdict) testsAnything() bool {
	return slices.ContainsFunc(v.Checks, func(c Check) bool { return c.Kind != Precondition })
}
