package chaos

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Summarise prints each result's counts, and the latencies around its faults.
func Summarise(out io.Writer, folder *runfolder.Folder) {
	for _, result := range folder.Results {
		evidence, err := folder.Evidence(result)
		if err != nil || len(result.Counts) == 0 {
			continue // Its verdict says why.
		}
		var counts []string
		for _, name := range append([]string{fates.Acked, fates.Lag}, fates.Counts...) {
			if n, counted := result.Counts[name]; counted {
				counts = append(counts, fmt.Sprint(n, " ", name))
			}
		}
		fmt.Fprintf(out, "\n%s: %s\n", result.Title(), strings.Join(counts, ", "))
		evidence = evidence.Where(func(e history.Event) bool { return !fates.IsRange(e) }) // The table needs no tally of the records.
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		for _, row := range fates.Count(evidence).LatencyTable() {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		_ = table.Flush()
	}
}
