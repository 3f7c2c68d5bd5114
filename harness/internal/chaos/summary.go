package chaos

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/evidence/versions"
)

// Summarise prints each result's counts, and the latencies around its faults.
func Summarise(out io.Writer, folder *runfolder.Folder) {
	for _, result := range folder.Results {
		evidence, err := folder.Evidence(result)
		if err != nil || len(result.Counts) == 0 || result.Variant != "" {
			continue // Its verdict says why, or it is one of the many tries at shrinking.
		}
		var counts []string
		for _, name := range append([]string{fates.Acked, fates.Exempt, fates.Lag}, fates.Counts...) {
			if n, counted := result.Counts[name]; counted {
				counts = append(counts, fmt.Sprint(n, " ", name))
			}
		}
		fmt.Fprintf(out, "\n%s: %s\n", result.Title(), strings.Join(counts, ", "))
		evidence = evidence.Where(func(e history.Event) bool { return !fates.IsRange(e) }) // The table needs no tally of the records.
		y := fates.Count(evidence)
		printTable(out, y.LatencyTable())
		for _, cause := range y.Causes {
			fmt.Fprintf(out, "\n  Why: %s.\n", text.Plain(y.Sentence(cause)))
			for line := range strings.Lines(cause.Text) {
				fmt.Fprintln(out, "   ", text.Plain(strings.TrimSpace(line)))
			}
		}
		// The reports also have the APIs, which are many.
		line := versions.Of(evidence)
		for _, rows := range [][][]string{line.Nodes(y.Began), line.Changed("default", y.Began), line.Changed("feature", y.Began)} {
			if len(rows) > 1 {
				fmt.Fprintln(out)
				printTable(out, rows)
			}
		}
	}
}

func printTable(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Plain(cell)
		}
		fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
	}
	_ = table.Flush()
}
