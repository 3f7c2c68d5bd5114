package worker

import (
	"errors"
	"fmt"
	"slices"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/workerproc"
)

// Worker is one consumer process.
type Worker struct {
	name    string
	group   *Group
	process workerproc.Process

	members    int
	standingBy bool
	tally      tally
	// peak is the largest resident size that Over has seen.
	peak uint64
}

// Name is the worker's name in the history.
func (w *Worker) Name() string { return w.name }

// Start adds a member. Its name must be unique in the attempt.
func (g *Group) Start(name string, options ...Option) *Worker {
	job := g.job
	job.Name, job.Args = name, map[string]string{}
	for _, option := range slices.Concat(g.options, options) {
		option.apply(&job)
	}
	w := &Worker{name: name, group: g, members: max(job.Members, 1)}
	if err := w.process.Start(job, g.env.Workers, w.record, (*attempt.Attempt)(g.t).Break); err != nil {
		g.t.Must(fmt.Errorf("starting worker %s: %w", name, err))
	}
	g.workers = append(g.workers, w)
	return w
}

// Prepare starts a member's process, and keeps it out of the group until Join. Use it where the moment
// of joining matters: a JVM can take seconds to start.
func (g *Group) Prepare(name string, options ...Option) *Worker {
	w := g.Start(name, append(slices.Clip(options), Option{func(job *workerproc.Job) { job.StandBy = true }})...)
	w.standingBy = true
	g.t.Reach(name+" is ready", w.Reported(w.members, history.Ready))
	return w
}

// Join lets a prepared member join.
func (w *Worker) Join() {
	w.standingBy = false
	w.process.GoOn()
}

// StartStable starts members called PREFIX-1 and so on, and waits until they have shared out the partitions.
func (g *Group) StartStable(prefix string, n int) []*Worker {
	var workers []*Worker
	for i := range n {
		workers = append(workers, g.Start(fmt.Sprintf("%s-%d", prefix, i+1)))
	}
	g.t.Reach("the group is stable", g.Stable)
	return workers
}

// record moves one of the worker's events into the history, and ends the attempt if it tells of a fatal error.
// Under faults, or once the worker is ending, giving up may be what the experiment shows.
func (w *Worker) record(e history.Event) {
	t := w.group.t
	e.Group = w.group.label
	t.Record(e)
	w.tally.note(e)
	fatal, isFatal := workerproc.FatalIn(e)
	if lack, lacking := errors.AsType[driver.Lack](fatal.Err); lacking {
		(*attempt.Attempt)(t).Break(lack)
	} else if isFatal && (fatal.Unsupported || !w.group.env.Disturbed() && !w.process.Ending.Load()) {
		(*attempt.Attempt)(t).Break(fmt.Errorf("%s: %w", w.name, fatal))
	}
}
