package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/internal/evidence/runfolder"
)

// sweepColumn is a metric's median over the repetitions, or a count's sum.
type sweepColumn struct{ heading, name string }

var sweepColumns = []sweepColumn{
	{"MAX RATE", "max_rate"}, {"OFFERED/S", "offered_rate"}, {"ACHIEVED/S", "rate"}, {"MB/S", "throughput"},
	{"PUBLISH P50", "publish_p50"}, {"P99 MS", "publish_p99"}, {"E2E P50", "e2e_p50"}, {"P99 MS", "e2e_p99"},
	{"PER CPU-S", "records_per_cpu_second"}, {"DRAINED/S", "drain_rate"},
	{"COMMIT P99", "commit_p99"}, {"REBALANCES", "rebalances"}, {"COMPRESSION", "compression_ratio"}, {"BROKER CORES", "broker_cpu"},
	{"ACKED", "acked"}, {"FAILED", "failed"}, {"UNKNOWN", "unknown"}, {"LOST", "lost"}, {"DRIFTING", "drifting"}, {"SATURATED", "saturated"},
}

// SweepTable has a heading, and a row for each cell of a benchmark, with the columns that any has. It is nil for other results.
func SweepTable(results []runfolder.Result) [][]string {
	var names []string
	cells := map[string][]runfolder.Result{}
	for _, r := range results {
		if !strings.HasPrefix(r.Experiment, "bench/") {
			return nil
		}
		if cells[r.Cell()] == nil {
			names = append(names, r.Cell())
		}
		cells[r.Cell()] = append(cells[r.Cell()], r)
	}
	shown := slices.DeleteFunc(slices.Clone(sweepColumns), func(c sweepColumn) bool { return c.of(results) == "" })
	if len(shown) == 0 {
		return nil
	}
	rows := [][]string{{"CELL"}}
	for _, c := range shown {
		rows[0] = append(rows[0], c.heading)
	}
	for _, name := range names {
		row := []string{name}
		for _, c := range shown {
			row = append(row, c.of(cells[name]))
		}
		rows = append(rows, row)
	}
	return rows
}

// tableOfSeveralCells is nil for a single cell, whose figures its own section has.
func tableOfSeveralCells(results []runfolder.Result) [][]string {
	if rows := SweepTable(results); len(rows) > 2 {
		return rows
	}
	return nil
}

func (c sweepColumn) of(results []runfolder.Result) string {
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
		return humanize.Comma(sum)
	case len(values) == 0:
		return ""
	}
	median := medianOf(values)
	if median < 100 {
		return fmt.Sprintf("%.3g", median)
	}
	return humanize.Comma(int64(math.Round(median)))
}
