// Package setup chooses a target and starts a run on it, for the program and
// for labtest alike. It is the only package that chooses backends, and the clients under test.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup/option"
)

const mostRepetitions = 1000

// Options say where and how to run.
type Options struct {
	Target TargetOptions
	// Out is the run folder. If it is empty, a new one is made in Parent.
	Out, Parent string
	Repeat      int
	Seed        int64
	// Parallel is the most jobs that run at once. Overlap is as in run.Config.
	Parallel int
	Overlap  bool
	// These have defaults for when they are zero.
	Prefix   Prefix
	MaxBytes option.Size

	// drivers are the chosen clients that are programs, by name.
	drivers map[string]driver.Library
	// typed has the value of --client that chose each client, by name.
	typed map[string]string
}

// Check is for what the options alone can tell.
func (o *Options) Check() error {
	if o.Repeat < 1 || o.Repeat > mostRepetitions {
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
	// AddFiles, unless nil, adds files to the new run folder.
	AddFiles func(*runfolder.Folder) error
	// Progress is called just before the first job.
	Progress func(*runfolder.Folder) run.Progress
}

// Start makes the run folder, and runs the plan to its end. The folder is nil if nothing
// was started. Otherwise it holds the results so far, even beside an error, and the caller closes it.
func (o *Options) Start(ctx context.Context, plan Plan) (*runfolder.Folder, error) {
	budget, err := o.Budget(plan.Target, plan.Jobs)
	if err != nil {
		return nil, err
	}
	id := runfolder.NewID(plan.Started)
	folder, err := runfolder.Create(cmp.Or(o.Out, filepath.Join(o.Parent, id)), runfolder.Run{
		ID: id, Started: plan.Started.UTC(), Seed: o.Seed, Versions: Versions(o.Libraries()), Machine: runfolder.ThisMachine(), Target: o.Target.Labelled(plan.Target), Planned: len(plan.Jobs), HasFindings: true,
	})
	if err == nil && plan.AddFiles != nil {
		if err = plan.AddFiles(folder); err != nil {
			folder.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	return folder, run.Run(ctx, run.Config{
		Jobs: plan.Jobs, Backend: plan.Backend, Folder: folder, Libraries: o.Libraries(), Parallel: o.Parallel, Overlap: o.Overlap,
		Prefix: cmp.Or(string(o.Prefix), env.DefaultPrefix), Budget: budget, Progress: plan.Progress(folder),
	})
}

// Budget refuses a run that is planned to exceed it, before anything is written.
func (o *Options) Budget(target cluster.Target, jobs []run.Job) (*env.Budget, error) {
	limit := uint64(o.MaxBytes)
	if limit == 0 {
		var err error
		if limit, err = env.DefaultLimit(target); err != nil {
			return nil, err
		}
	}
	planned, ofDisk := uint64(run.Writes(jobs).Bytes), o.MaxBytes == 0 && !target.Attached
	if ofDisk {
		planned = uint64(run.MostAtOnce(jobs, o.Parallel))
	}
	if planned > limit {
		remedy := "raise --max-bytes"
		if ofDisk {
			remedy = "that is a quarter of the brokers' free disk, so free some space, point KAFKALAB_HOME or Docker at another disk, " + remedy
		}
		return nil, fmt.Errorf("the run would write up to %s, and its limit is %s; %s, or run less (--dry-run shows what writes most)",
			humanize.Bytes(planned), humanize.Bytes(limit), remedy)
	}
	return &env.Budget{Limit: int64(limit), OfDisk: ofDisk}, nil
}
