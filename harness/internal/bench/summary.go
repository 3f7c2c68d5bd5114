package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/perf/benchmath"

	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report"
)

// column is a metric's median over the repetitions, or a count's sum.
type column struct{ heading, name string }

var columns = []column{
	{"MAX RATE", "max_rate"}, {"OFFERED/S", "offered_rate"}, {"ACHIEVED/S", "rate"}, {"MB/S", "throughput"},
	{"PUBLISH P50", "publish_p50"}, {"P99 MS", "publish_p99"}, {"E2E P50", "e2e_p50"}, {"P99 MS", "e2e_p99"},
	{"PER CPU-S", "records_per_cpu_second"}, {"DRAINED/S", "drain_rate"},
	{"ACKED", "acked"}, {"FAILED", "failed"}, {"UNKNOWN", "unknown"}, {"LOST", "lost"},
}

// Summarise prints a row for each cell, with the columns that any has.
func Summarise(out io.Writer, results []runfolder.Result) {
	var names []string
	cells := map[string][]runfolder.Result{}
	for _, r := range results {
		name := r.Cell()
		if cells[name] == nil {
			names = append(names, name)
		}
		cells[name] = append(cells[name], r)
	}
	shown := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.of(results) == "" })
	if len(shown) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nCELL")
	for _, c := range shown {
		fmt.Fprint(table, "\t", c.heading)
	}
	for _, name := range names {
		fmt.Fprint(table, "\n", name)
		for _, c := range shown {
			fmt.Fprint(table, "\t", c.of(cells[name]))
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush()
	for _, r := range results {
		summariseWorkers(out, r)
	}
}

func summariseWorkers(out io.Writer, r runfolder.Result) {
	rows := report.WorkerTable(r)
	if rows == nil {
		return
	}
	fmt.Fprintf(out, "\n%s\n", r.Title())
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ToUpper(strings.Join(rows[0], "\t")))
	for _, row := range rows[1:] {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
}

func (c column) of(results []runfolder.Result) string {
	var values []float64
	sum, counted := int64(0), false
	for _, r := range results {
		if metric, measured := r.Metrics[c.name]; measured {
			values = append(values, metric.Value)
		}
		if count, found := r.Counts[c.name]; found {
			sum, counted = sum+count, true
		}
	}
	switch {
	case counted:
		return rounded(float64(sum))
	case len(values) == 0:
		return ""
	}
	median := benchmath.AssumeNothing.Summary(benchmath.NewSample(values, &benchmath.DefaultThresholds), 0.95).Center
	if median < 100 {
		return fmt.Sprintf("%.3g", median)
	}
	return rounded(median)
}
