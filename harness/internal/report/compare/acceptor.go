package compare

import (
	"slices"

	"kafkalab/harness/check"
)

// acceptor looks up known differences, and remembers which were needed.
type acceptor struct {
	known []Known
	used  []bool
	// byExperiment keeps a sweep's many cells from matching every pattern again.
	byExperiment map[string][]int
}

func newAcceptor(known []Known) *acceptor {
	return &acceptor{known: known, used: make([]bool, len(known)), byExperiment: map[string][]int{}}
}

func (a *acceptor) finding(cell Cell, f Finding) (reason string) {
	// An accepted failure must not hide the repetitions that broke beside it.
	unjudged := f.Fact == "" && f.New[string(check.Error)]+f.New[string(check.Inconclusive)] > 0
	if unjudged || !slices.Contains([]Kind{Differs, Lost, Unsteady, otherParams}, f.Kind) {
		return ""
	}
	return a.lookUp(cell, func(k Known) bool { return k.accepts(f) })
}

func (a *acceptor) change(cell Cell, m Change) (reason string) {
	return a.lookUp(cell, func(k Known) bool { return k.Metric == m.Metric && k.Absent == (m.Verdict == Gone) })
}

func (a *acceptor) lookUp(cell Cell, fits func(Known) bool) (reason string) {
	entries, seen := a.byExperiment[cell.Experiment]
	if !seen {
		for i, k := range a.known {
			if matches([]string{k.Experiment}, cell.Experiment) {
				entries = append(entries, i)
			}
		}
		a.byExperiment[cell.Experiment] = entries
	}
	for _, i := range slices.Backward(entries) {
		if k := a.known[i]; k.covers(cell) && fits(k) {
			a.used[i], reason = true, k.Reason
		}
	}
	return reason
}

// stale is the entries that accepted nothing, apart from those for a gate or an experiment that the options leave out.
func (a *acceptor) stale(options Options, pairs []pair) []Known {
	compared := map[string]bool{}
	for _, p := range pairs {
		compared[p.Experiment] = true
	}
	names := namesIn(compared)
	stale := []Known{}
	for i, k := range a.known {
		gate := GateBehaviour
		if k.Metric != "" {
			gate = GateSpeed
		}
		if a.used[i] || options.Gate != GateBoth && options.Gate != gate {
			continue
		}
		if len(options.Experiments) == 0 || slices.ContainsFunc(names, func(name string) bool { return matches([]string{k.Experiment}, name) }) {
			stale = append(stale, k)
		}
	}
	return stale
}

func (k Known) covers(cell Cell) bool {
	for name, value := range k.Params {
		if cell.Params[name] != value {
			return false
		}
	}
	return k.Client == "" || k.Client == cell.Client
}

func (k Known) accepts(f Finding) bool {
	switch {
	case k.Outcome == missing:
		return f.Fact == "" && len(f.New) == 0
	case k.Outcome != "":
		return f.Fact == "" && f.New.onlyAdd(k.Outcome, f.Base)
	case k.Fact == "":
		return k.Metric == ""
	case k.Fact != f.Fact:
		return false
	case k.Absent:
		return f.New.onlyAdd(absent, f.Base)
	case k.Value != nil:
		return f.New.onlyAdd(asJSON(k.Value), f.Base) || k.valueText != "" && f.New.onlyAdd(asJSON(k.valueText), f.Base)
	default:
		return f.New[absent] == 0 || f.Base[absent] > 0
	}
}

// subject is a cell as an entry names it: between two clients, by the new one.
func (c *Comparison) subject(cell Cell) Cell {
	if c.New.Client != "" {
		cell.Client = c.New.Client
	}
	return cell
}
