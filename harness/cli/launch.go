package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
)

// launch is what the commands that write a run folder share.
type launch struct {
	setup.Options
	dryRun bool

	// These may be nil. fit plans the jobs, if they depend on the target, addFiles adds to the new run folder, and summary prints more after the verdicts.
	fit      func(context.Context, cluster.Backend, cluster.Target) ([]run.Job, error)
	addFiles func(*runfolder.Folder) error
	summary  func(*runfolder.Folder)
	// verdicts, unless nil, prints the results in place of the usual list.
	verdicts func(*runfolder.Folder) error
}

func (f *launch) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the topics, partitions and bytes that the run would write, and run nothing")
	f.Target.Log, f.Parent = note, "results"
	f.AddFlags(cmd.Flags())
}

func (f *launch) run(ctx context.Context, jobs []run.Job) error {
	plan := setup.Plan{Jobs: jobs, Started: time.Now()}
	if f.Out != "" {
		if err := runfolder.CheckUnused(f.Out); err != nil {
			return err
		}
	}
	var err error
	if plan.Backend, err = f.Target.Choose(ctx); err != nil {
		return err
	}
	if plan.Target, err = f.prepare(ctx, plan.Backend); err != nil {
		return err
	}
	if f.fit != nil {
		if plan.Jobs, err = f.fit(ctx, plan.Backend, plan.Target); err != nil {
			return err
		}
	}
	if f.dryRun {
		return f.showPlan(os.Stdout, plan.Target, plan.Jobs)
	}
	var progress *terminal.Progress
	plan.AddFiles = f.addFiles
	plan.Progress = func(folder *runfolder.Folder) run.Progress {
		note(fmt.Sprintf("running on %s; the run folder is %s", folder.Target, folder.Dir))
		progress = terminal.NewProgress(os.Stderr, len(plan.Jobs))
		return progress
	}
	folder, err := f.Start(ctx, plan)
	if folder == nil {
		return err
	}
	defer folder.Close()
	progress.Close()
	return f.conclude(folder, err)
}

// conclude shows and reports whatever results there are, even if the lab broke.
func (f *launch) conclude(folder *runfolder.Folder, broke error) error {
	reportErr := report.Write(folder)
	if len(folder.Results) > 0 {
		if f.verdicts == nil {
			terminal.Verdicts(os.Stdout, terminal.StyleFor(os.Stdout), &folder.Run)
		} else {
			broke = errors.Join(broke, f.verdicts(folder))
		}
		if f.summary != nil {
			f.summary(folder)
		}
		if reportErr == nil {
			fmt.Println("Report:", folder.Path(report.HTMLFile))
		}
	}
	if folder.State == runfolder.Interrupted {
		note("interrupted; the results so far are in " + folder.Dir)
	}
	if folder.State == runfolder.Finished && folder.Count(check.Skip) == len(folder.Results) {
		broke = errors.Join(broke, errors.New("nothing ran: every experiment was skipped, for the reasons above"))
	}
	if err := cmp.Or(broke, reportErr); err != nil {
		complain(err)
		if folder.State == runfolder.Broken || reportErr != nil {
			noteWhatIsKept(folder.Dir, reportErr == nil)
		}
		if folder.Outcome() != check.Fail {
			return exitBroken
		}
	}
	return exitFor(folder.Outcome())
}

// noteWhatIsKept goes by the disk, which may have less than the lab had.
func noteWhatIsKept(dir string, reported bool) {
	kept, err := runfolder.Open(dir)
	if err != nil || len(kept.Results) == 0 {
		return
	}
	text := fmt.Sprintf("%s keeps %d of the %d planned results", dir, len(kept.Results), kept.Planned)
	if !reported {
		text += "; `kafkalab report` draws their reports"
	}
	note(text)
}
