package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/perf/benchmath"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
)

// experiment is the results of one experiment.
type experiment struct {
	Name, Claim, Method string
	Cure                []remedy
	Cells               []*cell
	// shared are the parameters that have one value in all the cells.
	shared map[string]string
}

// cell is the repetitions of an experiment with one client and one set of parameters.
type cell struct {
	// Params are those that tell it from the experiment's other cells.
	Client, Params string
	Results        []runfolder.Result
}

// experimentsOf groups results, in the order in which they first appear.
func experimentsOf(results []runfolder.Result) []*experiment {
	var experiments []*experiment
	byName, cells := map[string]*experiment{}, map[[3]string]*cell{}
	for _, r := range results {
		if byName[r.Experiment] == nil {
			byName[r.Experiment] = &experiment{Name: r.Experiment, Claim: r.Claim, Method: r.Method, Cure: remediesOf(r.Cure)}
			experiments = append(experiments, byName[r.Experiment])
		}
		key := [3]string{r.Experiment, r.Client, spellParams(r.Params, nil)}
		if cells[key] == nil {
			cells[key] = &cell{Client: r.Client}
			byName[r.Experiment].Cells = append(byName[r.Experiment].Cells, cells[key])
		}
		cells[key].Results = append(cells[key].Results, r)
	}
	for _, e := range experiments {
		e.divideParams()
	}
	return experiments
}

func (e *experiment) divideParams() {
	var sets []map[string]string
	for _, c := range e.Cells {
		sets = append(sets, c.Results[0].Params)
	}
	e.shared = sharedParams(sets)
	for i, c := range e.Cells {
		c.Params = spellParams(sets[i], e.shared)
	}
}

// Params are those that no cell's name has.
func (e *experiment) Params() string { return spellParams(e.shared, nil) }

// Name tells a cell from the others of its experiment.
func (c *cell) Name() string { return cellName(cmp.Or(c.Results[0].Subject, c.Client), c.Params) }

func cellName(client, params string) string {
	if client == driver.None {
		client = "no client"
	}
	if params == "" {
		return client
	}
	return client + ", " + params
}

// Examples is the first repetition with each outcome, the gravest first. Showing
// only these keeps a report from growing with --repeat.
func (c *cell) Examples() []runfolder.Result {
	var examples []runfolder.Result
	for _, outcome := range runfolder.Outcomes {
		if i := slices.IndexFunc(c.Results, func(r runfolder.Result) bool { return r.Outcome == outcome }); i >= 0 {
			examples = append(examples, c.Results[i])
		}
	}
	return examples
}

// Share is an outcome, and how many repetitions had it: "pass, 3 of 5".
func (c *cell) Share(outcome check.Outcome) string {
	if len(c.Results) == 1 {
		return string(outcome)
	}
	return fmt.Sprintf("%s, %d of %d", outcome, (&runfolder.Run{Results: c.Results}).Count(outcome), len(c.Results))
}

// spread is one metric over the repetitions of a cell.
type spread struct {
	Name                string
	Least, Median, Most check.Metric
	Samples             int
}

// Spreads sums up each metric, in the order of their names.
func (c *cell) Spreads() []spread {
	values, metrics := map[string][]float64{}, map[string]check.Metric{}
	for _, r := range c.Results {
		for name, metric := range r.Metrics {
			values[name], metrics[name] = append(values[name], metric.Value), metric
		}
	}
	var spreads []spread
	for _, name := range slices.Sorted(maps.Keys(values)) {
		own := values[name]
		s := spread{Name: name, Least: metrics[name], Median: metrics[name], Most: metrics[name], Samples: len(own)}
		s.Least.Value, s.Median.Value, s.Most.Value = slices.Min(own), medianOf(own), slices.Max(own)
		spreads = append(spreads, s)
	}
	return spreads
}

type pair struct{ Name, Value string }

func pairsOf[V any](values map[string]V) []pair {
	var pairs []pair
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, pair{name, fmt.Sprint(values[name])})
	}
	return pairs
}

func needsAttention(r runfolder.Result) bool {
	return r.Outcome != check.Pass && r.Outcome != check.Skip
}

func medianOf(values []float64) float64 {
	return benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), 0.95).Center
}
