package workerproc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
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
	"kafkalab/harness/internal/kafka/driver/program"
	"kafkalab/harness/lab"
)

// NewJob is for the library under test, or else franz-go, and for the way by which a T's clients connect.
func NewJob(t *lab.T) Job {
	e := attempt.Env(t)
	job := Job{Library: driver.Franz, Connection: e.Route(), Clock: (*attempt.Attempt)(t).Clock(), Labels: map[string]string{}, Experiment: e.Experiment}
	if e.Library != nil {
		job.Library = e.Library.Name()
	}
	if started, ok := e.Library.(*program.Library); ok {
		job.Program = &started.Program
	}
	return job
}

// Process is the lab's end of one worker.
type Process struct {
	*process.Child
	// Ending is set before the lab ends the process, and killed if it does so by force.
	Ending, killed atomic.Bool
	stdin          io.WriteCloser
	// drained closes once the process is gone and its last event has been heard.
	drained chan struct{}
}

// Died is the error for a worker that the lab did not end.
type Died struct{ Name, Status, Log string }

func (d Died) Error() string {
	return fmt.Sprintf("worker %s died unplanned (%s): %.2000s", d.Name, d.Status, d.Log)
}

// Start calls hear with each event, in order. A send that the process leaves open is heard as unknown.
func (p *Process) Start(job Job, family *process.Family, hear func(history.Event), broke func(error)) error {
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
	cmd := exec.Command(self, "worker", job.Name)
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = append(os.Environ(), Variable+"=1"), []*os.File{eventsOut}, &log
	p.stdin, err = cmd.StdinPipe()
	if err == nil && job.Program != nil {
		p.Child, err = process.StartGroup(cmd, "") // Each signal must reach the driver too.
	} else if err == nil {
		p.Child, err = family.Start(cmd)
	}
	if err != nil {
		return errors.Join(err, events.Close())
	}
	p.drained = make(chan struct{})
	go func() {
		defer close(p.drained)
		defer events.Close()
		if err := p.follow(events, hear); err != nil {
			broke(fmt.Errorf("reading the events of worker %s: %w", job.Name, err))
		}
		if err := p.Wait(context.Background()); !p.killed.Load() && (err != nil || !p.Ending.Load()) {
			broke(Died{job.Name, p.Status(), log.String()})
		}
	}()
	// A failure means that the process is gone already, which is reported above.
	_ = json.NewEncoder(p.stdin).Encode(job)
	return nil
}

func (p *Process) follow(events io.Reader, hear func(history.Event)) (unreadable error) {
	open := map[string]history.Event{}
	for e, err := range historyfile.Decode(events) {
		if err != nil {
			if !p.killed.Load() || !errors.Is(err, historyfile.ErrTorn) {
				unreadable = err
			}
			break
		}
		hear(e)
		switch e.Type {
		case history.SendStart:
			open[fmt.Sprint(e.Actor, " ", e.ID)] = e
		case history.Send:
			delete(open, fmt.Sprint(e.Actor, " ", e.ID))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(open)) {
		e := open[key]
		e.T, e.Type = 0, history.Send
		hear(driver.Receipt{Partition: -1, Err: errors.New("the worker's process ended")}.Ends(e, client.Producer{}))
	}
	return unreadable
}

// GoOn lets a member that stands by join its group, and tells a random client that the faults are over.
func (p *Process) GoOn() {
	_, _ = p.stdin.Write([]byte{'\n'}) // Fails only if the process is gone, which Start reports.
}

// AskToLeave lets it finish what it has in hand.
func (p *Process) AskToLeave() {
	p.Ending.Store(true)
	_ = p.stdin.Close() // Fails only if the process is already gone.
}

// Kill returns once its last event has been heard.
func (p *Process) Kill() {
	p.killed.Store(true)
	p.Ending.Store(true)
	p.Child.Kill()
	<-p.drained
}

// Gone holds once it has ended, and its last event has been heard.
func (p *Process) Gone(context.Context) error {
	select {
	case <-p.drained:
		return nil
	default:
		return errors.New("it is still running")
	}
}
