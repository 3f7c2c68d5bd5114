package check

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/history"
)

// gaps is what one judge asked for and did not find.
type gaps struct {
	missing []Check
	// otherwise makes missing values read as large instead of zero.
	otherwise bool
}

// Optional is the same evidence, for questions whose answer may rightly be absent.
func (e *Evidence) Optional() *Evidence {
	lenient := *e
	lenient.gaps = nil
	return &lenient
}

// Require finds the first event with a type and a name. Without one, the attempt is inconclusive.
func (e *Evidence) Require(kind history.Type, name string) history.Event {
	event, found := e.First(kind, name)
	what := fmt.Sprintf("the %s %q", kind, name)
	if name == "" {
		what = fmt.Sprintf("the first %s event", kind)
	}
	if !found && e.lacks(what, "it in the history", "none") {
		const far = 1000 * time.Hour
		return history.Event{T: far, Start: far, Duration: far, Value: float64(far), Offset: int64(far), Count: 1}
	}
	return event
}

// lacks notes a gap, and says whether it is to read otherwise than as zero.
func (e *Evidence) lacks(what, expected, observed string) (otherwise bool) {
	if e.gaps == nil {
		return false
	}
	if c := (Check{Kind: Precondition, Name: what + e.scope, Expected: expected, Observed: observed}); !slices.Contains(e.gaps.missing, c) {
		e.gaps.missing = append(e.gaps.missing, c)
	}
	return e.gaps.otherwise
}

// judgeWithGaps makes an unmet precondition of each gap. A broken invariant may rest on the zero
// that a gap read as, so it stays one only if it is also broken when the gaps read otherwise.
func judgeWithGaps(e *Evidence, judge func(*Evidence, *Verdict)) (v Verdict, missing bool, panicked any) {
	noting := *e
	noting.gaps, v = &gaps{}, bare(Pass, "")
	panicked = runJudge(&noting, &v, judge)
	v.Checks, missing = slices.Insert(v.Checks, 0, noting.gaps.missing...), len(noting.gaps.missing) > 0
	if missing && v.unmet(Invariant) != "" {
		again := bare(Pass, "")
		noting.gaps.otherwise = true
		runJudge(&noting, &again, judge)
		for i, c := range v.Checks {
			stillBroken := func(o Check) bool { return o.Kind == Invariant && o.Name == c.Name && !o.Held }
			if c.Kind == Invariant && !c.Held && !slices.ContainsFunc(again.Checks, stillBroken) {
				v.Checks[i].Kind = Expectation
			}
		}
	}
	return v, missing, panicked
}
