// Package run schedules jobs on clusters, and fills a run folder with their results.
package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
)

// Config is a run to perform.
type Config struct {
	Jobs []Job
	// Backend has been prepared, and the folder's run names its target.
	Backend   cluster.Backend
	Folder    *runfolder.Folder
	Libraries map[string]driver.Library
	// Parallel is the most jobs that run at once.
	Parallel int
	// Overlap lets the jobs that break brokers run beside the others, where they can have clusters of their own. It is for runs that time nothing.
	Overlap bool
	// Prefix starts the name of every topic and group.
	Prefix   string
	Budget   *env.Budget
	Progress Progress
}

// Progress shows a run as it goes. It must be safe for concurrent use.
type Progress interface {
	// Begin shows a task until done is called. Step replaces what it is said to be doing.
	Begin(title string) (step func(string), done func())
	// Result announces an attempt's result; retried means that another follows.
	Result(result runfolder.Result, retried bool)
	// Extend announces that one more result is planned.
	Extend()
	Note(text string)
}

type runner struct {
	Config
	workers *process.Family
	// stop ends the run because the lab broke.
	stop context.CancelCauseFunc

	// mu guards the folder and what follows.
	mu sync.Mutex
	// closing is why clusters could not be closed or cleaned. It matters after Ctrl-C too.
	closing            error
	clusters, attempts int
}

// Run performs the jobs, and leaves the folder's state saying how far it got.
// It returns an error if the lab broke; cancelling the context is an interruption.
func Run(interrupt context.Context, config Config) error {
	ctx, stop := context.WithCancelCause(interrupt)
	defer stop(nil)
	r := &runner{Config: config, stop: stop}

	var err error
	if r.workers, err = process.NewFamily(""); err == nil {
		r.schedule(ctx)
		err = errors.Join(context.Cause(ctx), r.workers.Close())
	}
	state := runfolder.Finished
	switch {
	case interrupt.Err() != nil:
		state, err = runfolder.Interrupted, nil
	case err != nil:
		state = runfolder.Broken
	}
	if broke := errors.Join(err, r.closing); broke != nil {
		r.Folder.Error = broke.Error()
	}
	r.Folder.FreeReserve()
	r.update(func(run *runfolder.Run) { run.State = state })
	return errors.Join(cmp.Or(err, r.Folder.Save()), r.closing)
}

// update changes the run and saves it, so that a killed lab leaves all that it had.
func (r *runner) update(change func(*runfolder.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.Folder.Run)
	r.Folder.Seconds = seconds(r.Folder.Started)
	if err := r.Folder.Save(); err != nil {
		r.stop(err)
	}
}

// keep adds a final result, in the plan's order rather than that of finishing.
func (r *runner) keep(result runfolder.Result) {
	place := func(result runfolder.Result) int {
		return slices.IndexFunc(r.Jobs, func(j Job) bool {
			// What follows a job shares its place, and stands behind it.
			return j.Round || j.Experiment.Name == result.Experiment && j.Client == result.Client && (j.Variant == result.Variant || j.Then != nil) && j.Repetition == result.Repetition
		})
	}
	r.update(func(run *runfolder.Run) {
		at, _ := slices.BinarySearchFunc(run.Results, place(result)+1, func(other runfolder.Result, next int) int { return place(other) - next })
		run.Results = slices.Insert(run.Results, at, result)
	})
	r.Progress.Result(result, false)
}

// forgetPasses takes the rounds that have passed out of the run, so that a long search does not fill the disk.
func (r *runner) forgetPasses() {
	var forgotten []string
	r.update(func(run *runfolder.Run) {
		run.Results = slices.DeleteFunc(run.Results, func(result runfolder.Result) bool {
			if result.Outcome == check.Pass {
				run.Planned, forgotten = run.Planned-1, append(forgotten, filepath.Dir(r.Folder.Path(result.History)))
			}
			return result.Outcome == check.Pass
		})
	})
	for _, dir := range forgotten {
		if err := os.RemoveAll(dir); err != nil {
			r.stop(err)
		}
	}
}

func (r *runner) next(counter *int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	*counter++
	return *counter
}

func seconds(since time.Time) float64 { return time.Since(since).Round(time.Millisecond).Seconds() }
