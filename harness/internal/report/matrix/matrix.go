// Package matrix sets the claims of some runs against their targets and clients. It
// reads run.json alone, and decides nothing: compare is the gate.
package matrix

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
)

// Matrix is also the JSON format.
type Matrix struct {
	Targets []Target `json:"targets"`
	Claims  []Claim  `json:"claims"`
}

// Target is a column: all the runs whose target has one name.
type Target struct {
	Name    string   `json:"name"`
	Runs    []string `json:"runs"`
	Clients []string `json:"clients"`
	Tally   string   `json:"tally"`
}

// Claim is a row.
type Claim struct {
	// Experiment is followed by its variant in a sweep, and by the parameters in which runs differ.
	Experiment string `json:"experiment"`
	Claim      string `json:"claim"`
	// Cells has one for each target, which is empty if the experiment was not run there.
	Cells [][]Result `json:"cells"`
}

// Result stands for all the repetitions with one client.
type Result struct {
	Client string `json:"client"`
	// Outcome is the gravest. Times of the Repetitions had it, and Reason is the first of theirs.
	Outcome     check.Outcome `json:"outcome"`
	Times       int           `json:"times"`
	Repetitions int           `json:"repetitions"`
	Reason      string        `json:"reason,omitempty"`
	// Findings are those that nothing planned, in any repetition.
	Findings []check.Finding `json:"findings,omitempty"`
}

// Of keeps the runs' order of targets, and their order of claims within each folder.
func Of(runs []*runfolder.Folder) *Matrix {
	m := &Matrix{Claims: []Claim{}}
	pooled := m.addTargets(runs)
	rows, folders, rowOf := map[string]int{}, map[string]int{}, rowNames(pooled)
	for at, run := range pooled {
		target := &m.Targets[at]
		target.Tally = run.Tally()
		for _, r := range run.Results {
			name := rowOf(r)
			if _, seen := rows[name]; !seen {
				rows[name] = len(m.Claims)
				m.Claims = append(m.Claims, Claim{Experiment: name, Claim: r.Claim, Cells: slices.Repeat([][]Result{{}}, len(pooled))})
				folders[folder(name)] = cmp.Or(folders[folder(name)], len(m.Claims))
			}
			cell := &m.Claims[rows[name]].Cells[at]
			*cell = withRepetition(*cell, r)
			if ofOneClient(r) && !slices.Contains(target.Clients, r.Client) {
				target.Clients = append(target.Clients, r.Client)
			}
		}
	}
	slices.SortStableFunc(m.Claims, func(a, b Claim) int { return folders[folder(a.Experiment)] - folders[folder(b.Experiment)] })
	return m
}

// addTargets returns, for each target, the results of all its runs. A run that is named twice counts once.
func (m *Matrix) addTargets(runs []*runfolder.Folder) (pooled []*runfolder.Run) {
	for _, run := range runs {
		at := slices.IndexFunc(m.Targets, func(t Target) bool { return t.Name == run.Target.String() })
		if at < 0 {
			at = len(m.Targets)
			m.Targets = append(m.Targets, Target{Name: run.Target.String(), Clients: []string{}})
			pooled = append(pooled, &runfolder.Run{})
		}
		target := &m.Targets[at]
		if slices.ContainsFunc(target.Runs, func(dir string) bool { return filepath.Clean(dir) == filepath.Clean(run.Dir) }) {
			continue
		}
		target.Runs = append(target.Runs, run.Dir)
		pooled[at].Results = append(pooled[at].Results, run.Results...)
		pooled[at].Planned += run.Planned
	}
	return pooled
}

func ofOneClient(r runfolder.Result) bool { return r.HasClient() && r.Client != driver.Both }

// ByClient splits runs so that each client is a column of Of. Results that are of no one client are left out.
func ByClient(runs []*runfolder.Folder) (split []*runfolder.Folder) {
	severalTargets := slices.ContainsFunc(runs, func(run *runfolder.Folder) bool { return run.Target.String() != runs[0].Target.String() })
	for _, run := range runs {
		parts := map[string]*runfolder.Folder{}
		for _, r := range run.Results {
			if !ofOneClient(r) {
				continue
			}
			if parts[r.Client] == nil {
				label := strings.TrimSpace(strings.Split(r.Client, "@")[0] + " " + run.Versions[r.Client])
				if severalTargets {
					label += " on " + run.Target.String()
				}
				if !run.Complete() { // It does not say which client's results it lacks.
					label += " (unfinished run)"
				}
				parts[r.Client] = &runfolder.Folder{Dir: run.Dir, Run: runfolder.Run{Target: cluster.Target{Label: label}}}
				split = append(split, parts[r.Client])
			}
			parts[r.Client].Results = append(parts[r.Client].Results, r)
		}
	}
	return split
}

// rowNames keeps results with other parameters out of one row, and names the parameters that differ.
func rowNames(runs []*runfolder.Run) func(runfolder.Result) string {
	stem := func(r runfolder.Result) string {
		return strings.TrimSpace(r.Experiment + " " + cmp.Or(r.Params["scenario"], r.Variant))
	}
	first, differs := map[[2]string]string{}, map[[2]string]bool{}
	for _, run := range runs {
		for _, r := range run.Results {
			for param, value := range r.Params {
				key := [2]string{stem(r), param}
				first[key] = cmp.Or(first[key], value)
				differs[key] = differs[key] || first[key] != value
			}
		}
	}
	return func(r runfolder.Result) string {
		name := stem(r)
		for _, param := range slices.Sorted(maps.Keys(r.Params)) {
			if differs[[2]string{stem(r), param}] {
				name += " " + param + "=" + r.Params[param]
			}
		}
		return name
	}
}

func folder(experiment string) string {
	name, _, _ := strings.Cut(experiment, "/")
	return name
}

func withRepetition(cell []Result, r runfolder.Result) []Result {
	at := slices.IndexFunc(cell, func(own Result) bool { return own.Client == r.Client })
	if at < 0 {
		at, cell = len(cell), append(cell, Result{Client: r.Client, Outcome: r.Outcome, Reason: r.Reason})
	}
	own := &cell[at]
	if graver(r.Outcome, own.Outcome) {
		own.Outcome, own.Reason, own.Times = r.Outcome, r.Reason, 0
	}
	if own.Repetitions++; r.Outcome == own.Outcome {
		own.Times++
	}
	for _, f := range r.Findings {
		if !f.Planned && !slices.ContainsFunc(own.Findings, func(known check.Finding) bool { return known.Text == f.Text }) {
			own.Findings = append(own.Findings, f)
		}
	}
	return cell
}

// graver puts a skip last: it says nothing against a pass.
func graver(a, b check.Outcome) bool {
	if a == check.Skip || b == check.Skip {
		return a != check.Skip
	}
	return slices.Index(runfolder.Outcomes, a) < slices.Index(runfolder.Outcomes, b)
}
