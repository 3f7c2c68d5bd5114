package compare

import (
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// findingFact starts the name under which a kind of check.Finding is compared, and can be a known difference.
const findingFact = "finding."

// newDamage has a difference for each kind of unplanned finding that only the new side has.
func (c *Comparison) newDamage(p pair) (findings []Finding) {
	base, next := judged(p.base), judged(p.next)
	// A failure is a difference already, and its findings only explain it.
	if len(base) == 0 || has(next, check.Fail) && !has(base, check.Fail) {
		return nil
	}
	for _, r := range next {
		for _, found := range r.Unplanned() {
			has := func(r runfolder.Result) (string, bool) {
				return asJSON(slices.ContainsFunc(r.Unplanned(), func(f check.Finding) bool { return f.Kind == found.Kind })), true
			}
			f := Finding{Kind: Differs, Fact: findingFact + string(found.Kind), Base: valuesOf(base, has), New: valuesOf(next, has)}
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

// findingsTables has what the new side found in the cells that are compared.
func (c *Comparison) findingsTables() []table {
	t := table{Title: "Findings on the new side", Header: []string{"Experiment", "What happened"}}
	unplanned, _ := (&runfolder.Run{Results: c.New.results}).Findings()
	for _, found := range slices.DeleteFunc(unplanned, func(f runfolder.Reported) bool { return f.Planned }) {
		r := row{Cells: []string{found.Result.Title(), found.String()}, Label: "new", Look: check.Fail}
		if slices.ContainsFunc(c.Base.results, func(base runfolder.Result) bool {
			sameClient := base.Client == found.Result.Client || c.Base.Client != ""
			return base.Experiment == found.Result.Experiment && sameClient &&
				slices.ContainsFunc(base.Unplanned(), func(f check.Finding) bool { return f.Kind == found.Kind })
		}) {
			r.Label, r.Look = "in the base too", check.Skip
		} else if !c.Base.folder.HasFindings {
			r.Label, r.Look = "the base looked for none", check.Skip
		}
		if c.Behaviour != nil && (len(c.only) == 0 || matches(c.only, found.Result.Experiment)) {
			t.Rows = append(t.Rows, r)
		}
	}
	return filled(t)
}
