// Package setup turns flags into a target and a run that is ready to start, for the program and
// for labtest alike. It is the only package that chooses backends, and the clients under test.
package setup

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup/option"
)

const mostRepetitions = 1000

// Run is the flags of anything that writes a run folder.
type Run struct {
	Target *TargetFlags
	Out    string
	// Parallel is the most jobs that run at once.
	Repeat, Parallel int
	Seed             int64
	Prefix           *Prefix
	maxBytes         option.Size
	// AddFiles, unless nil, adds files to the new run folder.
	AddFiles func(*runfolder.Folder) error
}

// AddFlags adds the flags to a command. Log is told what the user should know meanwhile.
func (f *Run) AddFlags(cmd *cobra.Command, log func(string)) {
	flags := cmd.Flags()
	flags.IntVar(&f.Repeat, "repeat", 1, "run everything `N` times, interleaved")
	flags.Int64Var(&f.Seed, "seed", 0, "seed the records' contents with `N` (default random)")
	flags.StringVar(&f.Out, "out", "", "the run folder, a new or empty `DIR` (default results/ID)")
	flags.Var(&f.maxBytes, "max-bytes", "write at most this much, such as 500MB (default 5GB on someone else's cluster, else what the disk allows)")
	f.Target, f.Prefix = AddTargetFlags(cmd, log), AddPrefixFlag(cmd)
}

// Check also draws the seed.
func (f *Run) Check(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("seed") {
		f.Seed = rand.Int64N(1 << 31)
	}
	if f.Repeat < 1 || f.Repeat > mostRepetitions {
		return fmt.Errorf("--repeat must be from 1 to %d", mostRepetitions)
	}
	return nil
}

// Plan is jobs, and the prepared backend to run them on.
type Plan struct {
	Jobs    []run.Job
	Backend cluster.Backend
	Target  cluster.Target
	Started time.Time
}

// Begin makes the run folder: in a parent folder, unless --out names it. The caller
// gives the config its Progress, and closes its Folder.
func (f *Run) Begin(plan Plan, parent string) (run.Config, error) {
	budget, err := f.Budget(plan.Target, plan.Jobs)
	if err != nil {
		return run.Config{}, err
	}
	id := runfolder.NewID(plan.Started)
	folder, err := runfolder.Create(cmp.Or(f.Out, filepath.Join(parent, id)), runfolder.Run{
		ID: id, Started: plan.Started.UTC(), Seed: f.Seed, Versions: Versions(), Machine: runfolder.ThisMachine(), Target: plan.Target, Planned: len(plan.Jobs),
	})
	if err == nil && f.AddFiles != nil {
		if err = f.AddFiles(folder); err != nil {
			folder.Close()
		}
	}
	return run.Config{
		Jobs: plan.Jobs, Backend: plan.Backend, Folder: folder, Libraries: Libraries, Parallel: f.Parallel, Prefix: string(*f.Prefix), Budget: budget,
	}, err
}

// Budget refuses a run that is planned to exceed it, before anything is written.
func (f *Run) Budget(target cluster.Target, jobs []run.Job) (*env.Budget, error) {
	limit := uint64(f.maxBytes)
	if limit == 0 {
		var err error
		if limit, err = env.DefaultLimit(target); err != nil {
			return nil, err
		}
	}
	if planned := uint64(run.Writes(jobs).Bytes); planned > limit {
		remedy := "raise --max-bytes"
		if f.maxBytes == 0 && !target.Attached {
			remedy = "that is a quarter of the free disk, so free some space, point KAFKALAB_HOME at another disk, " + remedy
		}
		return nil, fmt.Errorf("the run would write up to %s, and its limit is %s; %s, or run less (--dry-run shows what writes most)",
			humanize.Bytes(planned), humanize.Bytes(limit), remedy)
	}
	return &env.Budget{Limit: int64(limit)}, nil
}
