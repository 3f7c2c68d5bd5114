package run

import (
	"cmp"
	"slices"
	"sync"

	"kafkalab/harness/internal/cluster"
)

// queue hands out a phase's jobs, the longest first. Repetitions are
// interleaved, so that a slow minute of the machine does not fall on one client.
type queue struct {
	target cluster.Target

	mu   sync.Mutex
	jobs []Job
}

func newQueue(jobs []Job, target cluster.Target) *queue {
	slices.SortStableFunc(jobs, func(a, b Job) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Repetition, b.Repetition), cmp.Compare(b.Experiment.Takes, a.Experiment.Takes))
	})
	return &queue{target: target, jobs: jobs}
}

// next prefers a job for the cluster that the slot has open, which saves a boot.
func (q *queue) next(layout cluster.Layout, open bool) (Job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		return Job{}, false
	}
	i := 0
	if open {
		i = max(0, q.firstFor(layout))
	}
	job := q.jobs[i]
	q.jobs = slices.Delete(q.jobs, i, i+1)
	return job, true
}

func (q *queue) hasNoneFor(layout cluster.Layout) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.firstFor(layout) < 0
}

func (q *queue) firstFor(layout cluster.Layout) int {
	return slices.IndexFunc(q.jobs, func(j Job) bool { return j.layout(q.target) == layout })
}

// rank puts the jobs that leave cold brokers behind those that need it warm.
func (j Job) rank() int {
	if leavesColdBrokers(j.Experiment.Needs) {
		return 1
	}
	return 0
}
