package run

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"kafkalab/harness/internal/attempt/env"
)

// schedule runs the jobs in four phases. The checks of the protocol go first, since others may rest on
// them. The sharers follow, and warm the brokers for the quiet jobs. The disruptors go last, because a restarted broker
// is cold, and on several clusters, because they mostly wait.
func (r *runner) schedule(ctx context.Context) {
	target := r.Folder.Target
	var checks []Job
	jobs := map[Sharing][]Job{}
	for _, job := range r.Jobs {
		if lack := job.lacks(target, r.Libraries); lack != "" {
			r.skip(ctx, job, lack)
			continue
		}
		sharing := SharingOf(job.Experiment.Needs)
		if sharing == Shared && job.layout(target) != target.DefaultLayout() {
			sharing = Disruptive // Only that phase changes clusters.
		}
		if sharing == Shared && job.Experiment.Needs.NoClient {
			checks = append(checks, job)
		} else {
			jobs[sharing] = append(jobs[sharing], job)
		}
	}

	first := &clusterSlot{runner: r}
	pool := []*clusterSlot{first}
	defer func() {
		for _, s := range pool {
			s.close()
		}
	}()
	if disruptors := jobs[Disruptive]; r.Overlap && target.Disposable {
		var beside sync.WaitGroup
		defer beside.Wait()
		beside.Go(func() {
			own := &clusterSlot{runner: r}
			defer own.close()
			r.work(ctx, disruptors, []*clusterSlot{own}, nil)
		})
		delete(jobs, Disruptive)
	}
	r.share(ctx, checks, first, r.Parallel, nil)
	r.share(ctx, jobs[Shared], first, r.Parallel, nil)
	r.share(ctx, jobs[InTurns], first, min(r.Parallel, mostInTurns), semaphore.NewWeighted(1))
	r.work(ctx, jobs[Quiet], pool, nil)
	for target.Disposable && len(pool) < poolSize(len(jobs[Disruptive]), r.Parallel) {
		pool = append(pool, &clusterSlot{runner: r})
	}
	r.work(ctx, jobs[Disruptive], pool, nil)
}

// mostInTurns bounds the load beside the job that has its turn. It leaves a place for that job while three clients wait.
const mostInTurns = 4

// share runs some jobs at once on one cluster, and then each that has to be tried alone.
func (r *runner) share(ctx context.Context, jobs []Job, slot *clusterSlot, atOnce int, turns *semaphore.Weighted) {
	alone := []*clusterSlot{slot}
	r.work(ctx, r.work(ctx, jobs, slices.Repeat(alone, min(atOnce, len(jobs))), turns), alone, turns)
}

// poolSize is how many clusters the disruptors get. A boot costs about as much
// as one job, so a cluster has to have two to be worth it, and its restarts keep a core busy.
func poolSize(jobs, parallel int) int {
	const most = 4 // Each takes about 1 GB.
	return min(jobs/2, parallel, runtime.NumCPU(), most)
}

// work gives each slot the next job until there are none. With turns, the jobs take turns at having the machine.
//
// It returns the jobs that were refused a topic while others shared the
// cluster. Some targets allow only a few, and those jobs may fit on their own.
// It also returns the checks of the protocol that were under way together when the cluster broke,
// and the jobs that have only their last attempt left.
func (r *runner) work(ctx context.Context, jobs []Job, slots []*clusterSlot, turns *semaphore.Weighted) (crowdedOut []Job) {
	waiting := newQueue(jobs, r.Folder.Target)
	var running sync.WaitGroup
	var mu sync.Mutex
	for _, slot := range slots {
		at := placement{slot: slot, crowded: len(slots) > 1 && slots[0] == slots[1], isLast: waiting.hasNoneFor}
		if turns != nil {
			at.turn = &env.Turn{Machine: turns}
		}
		running.Go(func() {
			defer at.turn.Give()
			// The turn comes before the job, so that the longest start first.
			for at.turn.Take(ctx) == nil {
				job, ok := waiting.next(slot.layout())
				if !ok {
					return
				}
				switch alone, err := r.perform(ctx, job, at); {
				case err != nil:
					r.stop(err)
				case alone != nil:
					mu.Lock()
					crowdedOut = append(crowdedOut, *alone)
					mu.Unlock()
				}
			}
		})
	}
	running.Wait()
	return crowdedOut
}
