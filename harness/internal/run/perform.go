package run

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/lab"
)

// An inconclusive attempt tested nothing, so it is tried again. A fail never is.
const mostAttempts = 3

// placement is where a job runs, and what runs beside it.
type placement struct {
	slot *clusterSlot
	// crowded means that other jobs share the cluster.
	crowded bool
	// isLast says whether no job that is still waiting could use the cluster.
	isLast func(cluster.Layout) bool
	// turn is nil unless the jobs take turns.
	turn *env.Turn
}

// perform gets a job's result, or returns the job to be tried alone. An error means that the run cannot go on.
func (r *runner) perform(ctx context.Context, job Job, at placement) (alone *Job, _ error) {
	if reason := r.blocked(job); reason != "" {
		r.skip(ctx, job, reason)
		return nil, nil
	}
	for {
		number := job.retries + 1
		if number == mostAttempts && at.crowded {
			return &job, nil // The load of the others may be why it was inconclusive.
		}
		// The last attempt may have ended in the background, without its turn.
		if err := cmp.Or(r.Budget.Exceeded(), at.turn.Take(ctx)); err != nil {
			return nil, err
		}
		here, err := at.slot.acquire(ctx, job.layout(r.Folder.Target))
		if err != nil {
			return nil, err
		}
		result, environment := newResult(job, number), r.environmentFor(job, here, at.turn)
		result.Logs = here.logs
		// A cluster that is about to be thrown away is not worth repairing.
		cleanup := here.ctx
		if !here.Target.Disposable {
			cleanup = context.WithoutCancel(cleanup)
		}
		err = r.record(here.ctx, cleanup, environment, &result, job, func(t *lab.T) { runChecked(t, job, here, at) })
		if job.KeepsCluster && here.Target.Disposable && leavesDoubt(result) {
			here.retire(nil)
		}
		here.users.Done()
		r.Budget.Return(environment.Bytes.Load())
		result.Wrote = runfolder.Writes{Topics: environment.Topics.Load(), Partitions: environment.Partitions.Load(), Bytes: environment.Bytes.Load()}

		switch {
		case err != nil:
			return nil, err
		case result.Outcome == check.Error && r.Budget.Exceeded() != nil:
			return nil, r.Budget.Exceeded()
		case ctx.Err() != nil && result.Outcome == check.Error:
			return nil, nil // The end of the run cut it short; it has no result.
		case at.crowded && environment.Refused.Load():
			return &job, nil
		case at.crowded && job.Experiment.Needs.NoClient && ctx.Err() == nil && here.ctx.Err() != nil && result.Outcome != check.Pass:
			// A broker that dies closes every check's connection. Only a check that ran alone shows which request did it.
			r.Progress.Note("the cluster broke during " + result.Title() + " and other checks; running it alone tells whether it is the cause")
			return &job, nil
		case result.Outcome != check.Inconclusive || number == mostAttempts || job.Cell != nil || environment.Hopeless.Load() || ctx.Err() != nil:
			if job.Round && result.Outcome == check.Pass {
				r.forgetPasses()
			}
			r.keep(result)
			var next *Job
			if job.Then != nil && ctx.Err() == nil {
				next = job.Then(result)
			}
			if next == nil {
				return nil, nil
			}
			r.update(func(run *runfolder.Run) { run.Planned++ })
			r.Progress.Extend()
			job, at.crowded = *next, false
			continue
		}
		r.update(func(run *runfolder.Run) { run.Retried = append(run.Retried, result) })
		r.Progress.Result(result, true)
		job.retries++
	}
}

// leavesDoubt says whether the cluster of an attempt may be in no state for another.
func leavesDoubt(result runfolder.Result) bool {
	return result.Outcome == check.Error || slices.ContainsFunc(result.Findings, func(f check.Finding) bool { return f.Kind == check.Stuck })
}

func (r *runner) environmentFor(job Job, here *slotCluster, turn *env.Turn) *env.Env {
	return &env.Env{
		OpenCluster: here.OpenCluster, Library: r.Libraries[job.Client], Libraries: r.Libraries, Workers: r.workers,
		Seed: r.Folder.Seed, Number: r.next(&r.attempts), Budget: r.Budget,
		Experiment: job.Experiment.Name, Boot: r.bootAside, Usage: new(env.Usage), Note: r.Progress.Note, Faults: job.actions(), Turn: turn,
	}
}

// runChecked is an attempt's body: the experiment, between the checks that make its verdict trustworthy.
func runChecked(t *lab.T, job Job, here *slotCluster, at placement) {
	e := job.Experiment
	requireNeeds(t, e.Needs)
	here.RecordTimers(t.Record)
	for _, trait := range attempt.Env(t).Traits() {
		t.Record(history.Event{Type: history.Trait, Name: string(trait)})
	}
	if len(e.Needs.Faults) > 0 {
		// On someone else's cluster, a fault on top of an existing one could be an outage.
		t.Step("check that the cluster is healthy")
		t.Must(here.awaitHealth(t.Context()))
		t.Cleanup(here.awaitHealth)
	}
	retire := (here.layout.Altered || job.Round) && here.Target.Disposable
	defer t.Cleanup(func(context.Context) error { // However the attempt ends.
		if retire {
			here.retire(nil)
		}
		return nil
	})
	watchNodes(t, e.Needs, here.layout)
	runOn(here, t, e)

	t.Step("clean up")
	spent := len(e.Needs.Faults) > 0 && here.Target.Disposable && (leavesColdBrokers(e.Needs) || at.isLast(here.layout))
	retire = (retire || spent) && !job.KeepsCluster
}

// runOn checks the cluster however the experiment ends: a wait that ran out
// because the cluster is gone says nothing about the claim.
func runOn(here *slotCluster, t *lab.T, e *lab.Experiment) {
	defer func() {
		if err := here.Cluster.Check(t.Context()); err != nil && t.Context().Err() == nil {
			here.retire(err)
			t.Must(err)
		}
	}()
	defer watchStalls(t)()
	e.Run(t)
}

// skip gives even a job that never starts a history, so that verify can judge every result alike.
func (r *runner) skip(ctx context.Context, job Job, reason string) {
	result := newResult(job, 1)
	if err := r.record(context.WithoutCancel(ctx), ctx, nil, &result, job, func(t *lab.T) { t.Skip("%s", reason) }); err != nil {
		r.stop(err)
		return
	}
	r.keep(result)
}

// record runs body as an attempt, and judges it from the folder, as verify will.
func (r *runner) record(ctx, cleanup context.Context, environment *env.Env, result *runfolder.Result, job Job, body func(*lab.T)) error {
	dir, err := r.Folder.Begin(result)
	if err != nil {
		return err
	}
	step, done := r.Progress.Begin(result.Title())
	defer done()
	began, stealSoFar := time.Now(), watchSteal()
	options := attempt.Options{Env: environment, Dir: dir, Params: job.Params(), OnStep: step, Cleanup: cleanup}
	if err := attempt.Run(ctx, options, func(a *attempt.Attempt) { body((*lab.T)(a)) }); err != nil {
		return runfolder.Unwritable(err)
	}
	result.Seconds, result.Steal = seconds(began), stealSoFar()
	for _, name := range job.AppLogs {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			result.AppLogs = append(result.AppLogs, path.Join(path.Dir(result.History), name))
		}
	}
	evidence, err := r.Folder.Evidence(*result)
	if err == nil {
		result.Verdict, result.Revision = job.Experiment.Verdict(evidence), job.Experiment.Revision
	}
	return err
}
