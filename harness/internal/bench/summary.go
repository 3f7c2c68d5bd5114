package bench

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report"
)

// Summarise prints a row for each cell, and then one for each worker.
func Summarise(out io.Writer, results []runfolder.Result) {
	printTable(out, "", report.SweepTable(results))
	for _, r := range results {
		printTable(out, r.Title()+"\n", report.WorkerTable(r))
	}
}

func printTable(out io.Writer, title string, rows [][]string) {
	if rows == nil {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s%s\n", title, strings.ToUpper(strings.Join(rows[0], "\t")))
	for _, row := range rows[1:] {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
}
