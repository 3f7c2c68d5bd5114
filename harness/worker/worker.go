package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/workerproc"
)

// Worker is one consumer process.
type Worker struct {
	name  string
	group *Group
	child *process.Child
	stdin io.WriteCloser
	// ending is set before the lab ends the process, and killed if it does so by force.
	ending, killed atomic.Bool
	// drained closes once the process is gone and its last event is in the history.
	drained chan struct{}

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
	w := &Worker{name: name, group: g, members: max(job.Members, 1), drained: make(chan struct{})}
	if err := w.launch(job); err != nil {
		g.t.Must(fmt.Errorf("starting worker %s: %w", name, err))
	}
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
	_, _ = w.stdin.Write([]byte{'\n'}) // Fails only if the process is gone, which follow reports.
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

func (w *Worker) launch(job workerproc.Job) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	events, eventsOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer eventsOut.Close()
	var log bytes.Buffer
	cmd := exec.Command(self, "worker", w.name)
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = append(os.Environ(), workerproc.Variable+"=1"), []*os.File{eventsOut}, &log
	stdin, err := cmd.StdinPipe()
	if err == nil && job.Program != nil {
		w.child, err = process.StartGroup(cmd, "") // Each signal must reach the driver too.
	} else if err == nil {
		w.child, err = w.group.env.Workers.Start(cmd)
	}
	if err != nil {
		return errors.Join(err, events.Close())
	}
	w.stdin = stdin
	w.group.workers = append(w.group.workers, w)
	go w.follow(events, &log)
	return json.NewEncoder(stdin).Encode(job)
}

// follow moves the worker's events into the history, until its process is gone.
func (w *Worker) follow(events io.ReadCloser, log *bytes.Buffer) {
	defer close(w.drained)
	defer events.Close()
	t := w.group.t
	sending := map[string]history.Event{} // A member awaits each send.
	for e, err := range historyfile.Decode(events) {
		if err != nil {
			if !w.killed.Load() || !errors.Is(err, historyfile.ErrTorn) {
				(*attempt.Attempt)(t).Break(fmt.Errorf("reading the events of worker %s: %w", w.name, err))
			}
			break
		}
		e.Group = w.group.label
		t.Record(e)
		w.tally.note(e)
		switch e.Type {
		case history.SendStart:
			sending[e.Actor] = e
		case history.Send:
			delete(sending, e.Actor)
		}
		fatal, is := workerproc.FatalIn(e)
		if lack, lacking := errors.AsType[driver.Lack](fatal.Err); lacking {
			(*attempt.Attempt)(t).Break(lack)
		} else if is && (fatal.Unsupported || !w.group.env.Disturbed() && !w.ending.Load()) {
			(*attempt.Attempt)(t).Break(fmt.Errorf("%s: %w", w.name, fatal))
		}
	}
	for _, e := range sending {
		e.T, e.Type = t.Now(), history.Send
		t.Record(driver.Receipt{Partition: -1, Err: errors.New("the worker's process ended")}.Ends(e, client.Producer{}))
	}
	err := w.child.Wait(context.Background())
	if !w.killed.Load() && (err != nil || !w.ending.Load()) {
		(*attempt.Attempt)(t).Break(fmt.Errorf("worker %s died unplanned (%s): %.2000s", w.name, w.child.Status(), log))
	}
}
