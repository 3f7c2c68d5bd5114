package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/console"
	"kafkalab/harness/internal/report"
	"kafkalab/harness/internal/rig"
	"kafkalab/harness/internal/runner"
	"kafkalab/harness/internal/store"
)

const mostRepetitions = 1000

// launch is what the commands that write a run folder share.
type launch struct {
	target       *targetFlags
	out          string
	repeat, jobs int
	seed         int64
	dryRun       bool
	prefix       *topicPrefix
	maxBytes     byteSize
	// summary, unless nil, prints more after the verdicts.
	summary func(*store.Run)
}

func (f *launch) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.repeat, "repeat", 1, "run everything `N` times, interleaved")
	flags.Int64Var(&f.seed, "seed", 0, "seed the records' contents with `N` (default random)")
	flags.StringVar(&f.out, "out", "", "the run folder, a new or empty `DIR` (default results/ID)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the topics, partitions and bytes that the run would write, and run nothing")
	flags.Var(&f.maxBytes, "max-bytes", "write at most this much, such as 500MB (default 5GB on someone else's cluster, else what the disk allows)")
	f.target, f.prefix = addTargetFlags(cmd), addPrefixFlag(cmd)
}

// check also draws the seed.
func (f *launch) check(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("seed") {
		f.seed = rand.Int64N(1 << 31)
	}
	if f.repeat < 1 || f.repeat > mostRepetitions {
		return fmt.Errorf("--repeat must be from 1 to %d", mostRepetitions)
	}
	return nil
}

func (f *launch) run(ctx context.Context, jobs []runner.Job) error {
	started := time.Now()
	id := store.NewID(started)
	dir := cmp.Or(f.out, filepath.Join("results", id))
	if err := store.CheckUnused(dir); err != nil {
		return err
	}
	backend, err := f.target.choose(ctx)
	if err != nil {
		return err
	}
	if f.dryRun {
		return f.showPlan(jobs)
	}
	target, err := backend.Prepare(ctx)
	if err != nil {
		return err
	}
	budget, err := f.budget(target, jobs)
	if err != nil {
		return err
	}
	folder, err := store.Create(dir, store.Run{
		ID: id, Started: started.UTC(), Seed: f.seed, Versions: versions(), Machine: store.ThisMachine(), Target: target, Planned: len(jobs),
	})
	if err != nil {
		return err
	}
	defer folder.Close()

	note(fmt.Sprintf("running on %s; the run folder is %s", target, dir))
	progress := console.NewProgress(os.Stderr, len(jobs))
	err = runner.Run(ctx, runner.Config{
		Jobs: jobs, Backend: backend, Folder: folder, Libraries: libraries,
		Parallel: f.jobs, Prefix: string(*f.prefix), Budget: budget, Progress: progress,
	})
	progress.Close()
	return f.conclude(folder, err)
}

// conclude shows and reports whatever results there are, even if the lab broke.
func (f *launch) conclude(folder *store.Folder, broke error) error {
	reportErr := report.Write(folder)
	if len(folder.Results) > 0 {
		console.Verdicts(os.Stdout, console.StyleFor(os.Stdout), &folder.Run)
		if f.summary != nil {
			f.summary(&folder.Run)
		}
		if reportErr == nil {
			fmt.Println("Report:", folder.Path(report.HTMLFile))
		}
	}
	if folder.State == store.Interrupted {
		note("interrupted; the results so far are in " + folder.Dir)
	}
	if folder.State == store.Finished && folder.Count(check.Skip) == len(folder.Results) {
		broke = errors.Join(broke, errors.New("nothing ran: every experiment was skipped, for the reasons above"))
	}
	if err := cmp.Or(broke, reportErr); err != nil {
		complain(err)
		if folder.State == store.Broken || reportErr != nil {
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
	kept, err := store.Open(dir)
	if err != nil || len(kept.Results) == 0 {
		return
	}
	text := fmt.Sprintf("%s keeps %d of the %d planned results", dir, len(kept.Results), kept.Planned)
	if !reported {
		text += "; `kafkalab report` draws their reports"
	}
	note(text)
}

// budget refuses a run that is planned to exceed it, before anything is written.
func (f *launch) budget(target cluster.Target, jobs []runner.Job) (*rig.Budget, error) {
	limit := uint64(f.maxBytes)
	if limit == 0 {
		var err error
		if limit, err = rig.DefaultLimit(target); err != nil {
			return nil, err
		}
	}
	if planned := uint64(runner.Writes(jobs).Bytes); planned > limit {
		remedy := "raise --max-bytes"
		if f.maxBytes == 0 && !target.Attached {
			remedy = "that is a quarter of the free disk, so free some space, point KAFKALAB_HOME at another disk, " + remedy
		}
		return nil, fmt.Errorf("the run would write up to %s, and its limit is %s; %s, or run less (--dry-run shows what writes most)",
			humanize.Bytes(planned), humanize.Bytes(limit), remedy)
	}
	return &rig.Budget{Limit: int64(limit)}, nil
}
