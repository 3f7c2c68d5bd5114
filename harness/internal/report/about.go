package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/internal/evidence/runfolder"
)

func title(run *runfolder.Run) string { return "kafkalab on " + run.Target.String() }

// unfinished says why a run's results are not all there. It is empty if they are.
func unfinished(run *runfolder.Run) string {
	progress := fmt.Sprintf("%d of %d planned results", len(run.Results), run.Planned)
	switch run.State {
	case runfolder.Finished:
		if run.Complete() {
			return ""
		}
		return "This run finished, but its run.json has only " + progress + "."
	case runfolder.Interrupted:
		return "This run was interrupted after " + progress + "."
	case runfolder.Broken:
		return "The lab broke after " + progress + ": " + run.Error
	default:
		return "This run has not finished: it is still running, or the lab was killed. It has " + progress + "."
	}
}

func started(run *runfolder.Run) string { return run.Started.UTC().Format(time.DateTime) + " UTC" }

// about is what someone needs to repeat a run.
func about(run *runfolder.Run) []pair {
	var boots []string
	for _, seconds := range run.Boots {
		boots = append(boots, fmt.Sprintf("%.1f s", seconds))
	}
	pairs := append([]pair{
		{"run", run.ID},
		{"state", string(run.State)},
		{"started", started(run)},
		{"took", fmt.Sprintf("%.1f s", run.Seconds)},
		{"seed", fmt.Sprint(run.Seed)},
		{"label", run.Target.Label},
		{"target", run.Target.Description()},
		{"brokers run on", run.Target.Runtime},
		{"clusters ready in", strings.Join(boots, ", ")},
		{"machine", run.Machine.String()},
		{"kernel", run.Machine.Kernel},
	}, pairsOf(run.Versions)...)
	return slices.DeleteFunc(pairs, func(p pair) bool { return p.Value == "" })
}

// retries lists the first of the attempts that were inconclusive, and so were made again.
func retries(run *runfolder.Run) []pair {
	const most = 50
	var pairs []pair
	for _, r := range run.Retried[:min(len(run.Retried), most)] {
		pairs = append(pairs, pair{fmt.Sprintf("%s, attempt %d", r.Title(), r.Attempt), r.Reason})
	}
	if more := len(run.Retried) - most; more > 0 {
		pairs = append(pairs, pair{fmt.Sprint(more, " more"), "see run.json"})
	}
	return pairs
}
