package compare

import (
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// findingFact starts the name under which a kind of check.Finding is compared, and can be a known difference.
const findingFact = "finding."

// newlyUnplanned has a difference for each kind of unplanned finding that only the new side has.
func (c *Comparison) newlyUnplanned(p pair) (findings []Finding) {
	base, next := judged(p.base), judged(p.next)
	// A failure is a difference already, and its findings only explain it.
	if len(base) == 0 || has(next, check.Fail) && !has(base, check.Fail) {
		return nil
	}
	for _, r := range next {
		for _, found := range r.Unplanned() {
			occurs := func(r runfolder.Result) (string, bool) { return asJSON(hasUnplanned(r, found.Kind)), true }
			f := Finding{Kind: Differs, Fact: findingFact + string(found.Kind), Base: valuesOf(base, occurs), New: valuesOf(next, occurs)}
			switch {
			case f.Base["true"] > 0, slices.ContainsFunc(findings, func(other Finding) bool { return other.Fact == f.Fact }):
				continue
			case !c.Base.folder.HasFindings:
				f.Kind, f.Base = OnlyNew, Values{"not looked for": len(base)}
			case p.unlike:
				f.Kind = otherParams
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func hasUnplanned(r runfolder.Result, kind check.Anomaly) bool {
	return slices.ContainsFunc(r.Unplanned(), func(f check.Finding) bool { return f.Kind == kind })
}

// unplannedTable has what the new side found in the experiments whose behaviour is compared.
func (c *Comparison) unplannedTable() table {
	t := table{Title: "Findings on the new side", Header: []string{"Experiment", "What happened"}}
	if c.Behaviour == nil {
		return t
	}
	reported, _ := (&runfolder.Run{Results: c.New.results}).Findings()
	for _, found := range reported {
		if found.Planned || len(c.only) > 0 && !matches(c.only, found.Result.Experiment) {
			continue
		}
		hasItToo := func(base runfolder.Result) bool {
			sameClient := base.Client == found.Result.Client || c.Base.Client != ""
			return base.Experiment == found.Result.Experiment && sameClient && hasUnplanned(base, found.Kind)
		}
		r := row{Cells: []string{found.Result.Title(), found.String()}, Label: "new", Look: check.Fail}
		switch {
		case slices.ContainsFunc(c.Base.results, hasItToo):
			r.Label, r.Look = "in the base too", check.Skip
		case !c.Base.folder.HasFindings:
			r.Label, r.Look = "the base looked for none", check.Skip
		}
		t.Rows = append(t.Rows, r)
	}
	return t
}
