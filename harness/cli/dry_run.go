package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/lab"
)

// prepare fetches and boots nothing for a dry run, and connects to someone else's cluster only if the plan depends on it.
func (f *launch) prepare(ctx context.Context, backend cluster.Backend) (cluster.Target, error) {
	previewer, hasSlowWork := backend.(cluster.Previewer)
	switch {
	case f.dryRun && hasSlowWork:
		return previewer.Preview(ctx)
	case f.dryRun && f.Target.Attached() && f.fit == nil:
		return cluster.Target{Attached: true}, nil
	default:
		return backend.Prepare(ctx)
	}
}

// showPlan shows the plan even if it is over the limit: it tells what to leave out.
func (f *launch) showPlan(out io.Writer, target cluster.Target, jobs []run.Job) error {
	if err := printPlan(out, jobs, string(f.Prefix)); err != nil {
		return err
	}
	_, err := f.Budget(target, jobs)
	if err == nil && !target.Attached {
		err = run.RefuseIfAllSkip(jobs, target, setup.Linked)
	}
	return err
}

// printPlan shows the most that a run would write: what it skips writes less.
func printPlan(out io.Writer, jobs []run.Job, prefix string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name, client string, w lab.Writes, faults string) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\t%v\n", name, client, w.Topics, w.Partitions, humanize.Bytes(uint64(w.Bytes)), faults)
	}
	fmt.Fprintln(table, "EXPERIMENT\tCLIENT\tTOPICS\tPARTITIONS\tBYTES\tFAULTS")
	footnote := ""
	checks := slices.DeleteFunc(slices.Clone(jobs), func(job run.Job) bool { return !job.Experiment.Needs.NoClient || job.Repetition > 1 })
	if len(checks) > 1 {
		row(fmt.Sprintf("%d checks of the protocol", len(checks)), checks[0].Client, run.Writes(checks), "")
	}
	for _, job := range jobs {
		if job.Experiment.Needs.NoClient && len(checks) > 1 {
			continue
		}
		name := job.Experiment.Name
		writes, known := job.Writes()
		if !known {
			name, footnote = name+" *", "\n* These figures are for the default parameters. With yours they may be higher; --max-bytes still holds."
		}
		if job.Repetition == 1 {
			row(name, strings.TrimSpace(job.Client+" "+job.Variant), writes, strings.Join(input.Words(job.Experiment.Needs.Faults), ","))
		}
	}
	row(fmt.Sprintf("all %d results", len(jobs)), "", run.Writes(jobs), "")
	fmt.Fprintf(table, "%s\nTopics and groups are named %sRUN-ID-..., and deleted afterwards. Bytes are keys and values, before replication.\nNothing was run.\n", footnote, prefix)
	return table.Flush()
}
