package report

import (
	"fmt"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

var workerColumns = []struct{ heading, count string }{
	{"Acked", "acked"}, {"Failed", "failed"}, {"Lost", "lost"}, {"Records/s", "rate"},
	{"Publish p50 ms", "publish_p50_us"}, {"Publish p99 ms", "publish_p99_us"}, {"E2E p50 ms", "e2e_p50_us"}, {"E2E p99 ms", "e2e_p99_us"},
	{"Busy %", "busy_percent"},
}

// WorkerTable has a heading, and a row for each worker of a benchmark. It is nil for any other result.
func WorkerTable(r runfolder.Result) (table [][]string) {
	for i := 0; ; i++ {
		name := fmt.Sprint("worker-", i)
		if _, counted := r.Counts[name+".acked"]; !counted {
			break
		}
		row := []string{name, nodeOf(name, r.Checks)}
		for _, column := range workerColumns {
			switch count, counted := r.Counts[name+"."+column.count]; {
			case !counted:
				row = append(row, "-")
			case strings.HasSuffix(column.count, "_us"):
				row = append(row, fmt.Sprintf("%.2f", float64(count)/1000))
			default:
				row = append(row, fmt.Sprint(count))
			}
		}
		table = append(table, row)
	}
	if table == nil {
		return nil
	}
	heading := []string{"Worker", "Node"}
	for _, column := range workerColumns {
		heading = append(heading, column.heading)
	}
	return append([][]string{heading}, table...)
}

// nodeOf reads the check that says where a worker's report came from.
func nodeOf(worker string, checks []check.Check) string {
	for _, c := range checks {
		if _, node, found := strings.Cut(c.Observed, " on node "); found && strings.HasSuffix(c.Name, " "+worker) {
			return node
		}
	}
	return "-"
}
