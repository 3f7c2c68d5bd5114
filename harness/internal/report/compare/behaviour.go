package compare

import (
	"os"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Behaviour is the comparison of outcomes and facts.
type Behaviour struct {
	// Same is how many cells passed on both sides, with equal facts.
	Same int `json:"same"`
	// Cells are all the others.
	Cells []Difference `json:"cells"`
	// UnacceptedFailures counts the new side's failed results, compared or not, that are no known difference.
	UnacceptedFailures int `json:"unaccepted_failures"`

	// compared is how many cells have a verdict on both sides.
	compared int
}

// Difference is what was found in one cell, with both sides' evidence.
type Difference struct {
	Cell
	Claim    string    `json:"claim"`
	Findings []Finding `json:"findings"`
	// Base and New are nil for a side that lacks the cell.
	Base *Evidence `json:"base"`
	New  *Evidence `json:"new"`
}

// Finding is about a cell's outcome, or one of its facts.
type Finding struct {
	Kind Kind `json:"kind"`
	// Fact is empty for the outcome.
	Fact string `json:"fact,omitempty"`
	Base Values `json:"base"`
	New  Values `json:"new"`
	// Accepted is the reason, if this is a known difference.
	Accepted string `json:"accepted,omitempty"`
}

// Evidence is the repetition that best shows a difference.
type Evidence struct {
	Repetition int           `json:"repetition"`
	Outcome    check.Outcome `json:"outcome"`
	Reason     string        `json:"reason,omitempty"`
	Checks     []check.Check `json:"checks"`
	// History is empty if the file is not there, as in a baseline.
	History string `json:"history,omitempty"`
}

// Kind is a sort of finding.
type Kind string

const (
	// Differs is an outcome or a fact that the base never showed.
	Differs Kind = "differs"
	// Lost was tested in the base, and no longer is, on the same kind of target.
	Lost Kind = "lost"
	// Broke is an error of the lab.
	Broke Kind = "error"
	// Unjudged is a cell that was inconclusive, or that an unfinished run did not reach.
	Unjudged Kind = "inconclusive"
	// Unsteady varies between the base's own repetitions, so agreeing with it proves nothing.
	Unsteady Kind = "unsteady"
	// StillFails is a failure that both sides share.
	StillFails Kind = "fails on both"
	// Lacks is a skip that fails nothing.
	Lacks Kind = "lacks"
	// OnlyBase is in the base alone, which is another kind of target or never tested it.
	OnlyBase Kind = "only in base"
	// OnlyNew has nothing to be compared with.
	OnlyNew Kind = "only in new"
	// otherParams is a fact that differs, as the parameters do.
	otherParams Kind = "other parameters"
)

// weight is what a finding does to the comparison's outcome. Skip means nothing.
func (f Finding) weight() check.Outcome {
	switch {
	case f.Accepted != "":
		return check.Pass
	case f.Kind == Differs, f.Kind == Lost:
		return check.Fail
	case f.Kind == Broke:
		return check.Error
	case f.Kind == Unjudged, f.Kind == Unsteady:
		return check.Inconclusive
	default:
		return check.Skip
	}
}

// leading is the cell's gravest finding.
func (d Difference) leading() Finding {
	return slices.MaxFunc(d.Findings, func(a, b Finding) int { return byGravity(a.weight(), b.weight()) })
}

func byGravity(a, b check.Outcome) int { return gravity(a) - gravity(b) }

func gravity(outcome check.Outcome) int { return -slices.Index(runfolder.Outcomes, outcome) }

func (c *Comparison) compareBehaviour(pairs []pair, known *acceptor) *Behaviour {
	b := &Behaviour{Cells: []Difference{}, UnacceptedFailures: failures(c.New.results)}
	for _, p := range pairs {
		if len(judged(p.base)) > 0 && len(judged(p.next)) > 0 {
			b.compared++
		}
		findings := append(c.newlyUnplanned(p), c.factFindings(p)...)
		if kind, found := c.outcomeKind(p); found {
			findings = slices.Insert(findings, 0, p.outcomeFinding(kind))
		}
		if len(findings) == 0 {
			b.Same++
			continue
		}
		for i, f := range findings {
			findings[i].Accepted = known.finding(c.subject(p.Cell), f)
			if f.Fact == "" && findings[i].Accepted != "" {
				b.UnacceptedFailures -= failures(p.next)
			}
		}
		b.Cells = append(b.Cells, Difference{
			Cell: p.Cell, Claim: slices.Concat(p.next, p.base)[0].Claim, Findings: findings,
			Base: c.Base.evidence(p.base, p.next), New: c.New.evidence(p.next, p.base),
		})
	}
	return b
}

func (p pair) outcomeFinding(kind Kind) Finding {
	return Finding{Kind: kind, Base: valuesOf(p.base, outcomeOf), New: valuesOf(p.next, outcomeOf)}
}

// outcomeKind holds the rules for outcomes. The first that applies decides, so a
// proven difference outranks an error, which outranks an inconclusive result.
func (c *Comparison) outcomeKind(p pair) (kind Kind, found bool) {
	base, next := judged(p.base), judged(p.next)
	// Base repetitions without a verdict matter only if no other has one.
	baseOnly := func(outcome check.Outcome) bool { return len(base) == 0 && has(p.base, outcome) }
	dropped := has(p.next, check.Skip) || len(p.next) == 0 && c.New.State == runfolder.Finished
	shown := valuesOf(base, verdictOf)
	switch {
	case !shown.include(valuesOf(next, verdictOf)) && (len(base) > 0 || has(next, check.Fail)):
		return Differs, true
	case len(base) > 0 && dropped && c.SameKind && (len(next) == 0 || !has(p.base, check.Skip)):
		return Lost, true
	case has(p.next, check.Error), baseOnly(check.Error):
		return Broke, true
	case has(p.next, check.Inconclusive), baseOnly(check.Inconclusive), len(p.next) == 0 && !dropped:
		return Unjudged, true
	case len(shown) > 1 && len(next) > 0:
		return Unsteady, true
	case has(next, check.Fail):
		return StillFails, true
	case has(p.next, check.Skip), has(p.base, check.Skip) && len(p.next) > 0:
		return Lacks, true
	case len(p.next) == 0:
		return OnlyBase, true
	case len(p.base) == 0:
		return OnlyNew, true
	}
	return "", false
}

func (c *Comparison) factFindings(p pair) []Finding {
	base, next := judged(p.base), judged(p.next)
	var all []map[string]any
	for _, r := range slices.Concat(base, next) {
		all = append(all, r.Facts)
	}
	var findings []Finding
	for _, name := range namesIn(all...) {
		f := Finding{Fact: name, Base: valuesOf(base, factOf(name)), New: valuesOf(next, factOf(name))}
		switch {
		case len(f.Base) == 0 || len(f.New) == 0:
			continue // The outcome says why.
		case f.Base.allAbsent() && f.New.allAbsent():
			continue
		case f.Base.allAbsent():
			f.Kind = OnlyNew
		case f.New.allAbsent() && c.SameKind:
			f.Kind = Lost
		case f.New.allAbsent():
			f.Kind = OnlyBase
		case !f.Base.include(f.New):
			f.Kind = Differs
		case len(f.Base) > 1:
			f.Kind = Unsteady
		default:
			continue
		}
		if p.unlike {
			f.Kind = otherParams
		}
		findings = append(findings, f)
	}
	return findings
}

// judged is the repetitions that came to a verdict.
func judged(results []runfolder.Result) []runfolder.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r runfolder.Result) bool { return r.Outcome != check.Pass && r.Outcome != check.Fail })
}

func failures(results []runfolder.Result) int {
	return (&runfolder.Run{Results: results}).Count(check.Fail)
}

func has(results []runfolder.Result, outcome check.Outcome) bool {
	return slices.ContainsFunc(results, func(r runfolder.Result) bool { return r.Outcome == outcome })
}

// evidence takes the gravest repetition, and of those, one whose facts the other side never had.
func (s Side) evidence(own, others []runfolder.Result) *Evidence {
	if len(own) == 0 {
		return nil
	}
	theirs := valuesOf(others, allFactsOf)
	rank := func(r runfolder.Result) int {
		if theirs.include(valuesOf([]runfolder.Result{r}, allFactsOf)) {
			return 2 * gravity(r.Outcome)
		}
		return 2*gravity(r.Outcome) + 1
	}
	r := slices.MaxFunc(own, func(a, b runfolder.Result) int { return rank(a) - rank(b) })
	e := &Evidence{Repetition: r.Repetition, Outcome: r.Outcome, Reason: r.Reason, Checks: r.Checks}
	if info, err := os.Stat(s.folder.Path(r.History)); err == nil && !info.IsDir() {
		e.History = s.folder.Path(r.History)
	}
	return e
}
