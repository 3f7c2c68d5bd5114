// Package workerproc is the program that each worker process runs: a member of a
// consumer group. Package worker starts it, by running the lab's binary again.
//
// The job arrives as JSON on standard input, events leave on file descriptor 3,
// and the end of standard input means "finish and leave the group".
package workerproc

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/program"
	"kafkalab/harness/internal/run/workerproc/randomclient"
	"kafkalab/harness/lab"
)

// Variable is set in the environment of a process that is to be a member. If it names a library, the process is one producer instead.
const Variable = "KAFKALAB_WORKER"

// Job is all that a member needs. It may hold secrets, so it never travels as arguments.
type Job struct {
	// Name is the actor of its events.
	Name string
	// Library names one that is linked into the lab, unless Program is a driver's.
	Library    string
	Program    *program.Program
	Connection driver.Connection
	Membership driver.Membership
	Clock      historyfile.Clock
	// Labels has each topic's name in the history.
	Labels map[string]string
	// Members, if above one, runs that many in this process, called NAME/1 and so on.
	Members int
	// StandBy keeps it out of the group until another byte comes on standard input.
	StandBy bool

	// Work is how long each record takes.
	Work time.Duration
	// Handler, unless empty, is one of the Experiment's.
	Experiment, Handler string
	Args                map[string]string
	// Queue processes on a goroutine of its own, and Pause stops fetching while that has records.
	Queue, Pause bool
	// HoldAfter, unless zero, stops all work after that many records.
	HoldAfter int

	// Batch is the number of records in each commit, unless the library commits.
	Batch int
	// CommitFirst commits each batch before processing it.
	CommitFirst bool
	// Output, unless empty, is where the handler sends. With a TransactionalID, each batch is a transaction.
	Output, TransactionalID string

	// Script, unless nil, makes the process one of a hunt's random clients, and no ordinary member.
	Script *randomclient.Script
}

// Main runs a job and returns its exit status.
func Main(libraries map[string]driver.Library, experiments []*lab.Experiment) int {
	if linked := libraries[os.Getenv(Variable)]; linked != nil {
		exitOn(program.Serve(linked, os.Stdin, os.Stdout))
		return 0
	}
	var job Job
	stdin := bufio.NewReader(os.Stdin)
	line, err := stdin.ReadBytes('\n')
	exitOn(cmp.Or(err, json.Unmarshal(line, &job)))
	handler, err := job.handlerIn(experiments)
	exitOn(err)
	ctx, finish := context.WithCancel(context.Background())
	defer finish()
	join := make(chan struct{})
	go func() {
		if _, err := stdin.ReadByte(); err == nil {
			close(join)
		}
		_, _ = io.Copy(io.Discard, stdin)
		finish()
	}()

	syscall.CloseOnExec(3)
	library := libraries[job.Library]
	if job.Program != nil {
		job.Connection.OnBreak = exitOn
		library, err = program.Shared(*job.Program)
		exitOn(err)
	}
	report := reporter(job, os.NewFile(3, "events"))
	if job.Script != nil {
		client := randomclient.Client{
			Script: *job.Script, Name: job.Name, Library: library, Connection: job.Connection, Membership: job.Membership,
			Now: job.Clock.Now, Report: report, Finish: join,
		}
		if lack := client.Run(ctx); lack != nil {
			report(errorEvent(lack))
			<-ctx.Done()
		}
		return 0
	}
	var running sync.WaitGroup
	for i := range max(job.Members, 1) {
		name := job.Name
		if job.Members > 1 {
			name = fmt.Sprintf("%s/%d", name, i+1)
		}
		m := newMember(job, handler, func(e history.Event) { e.Actor = name; report(e) })
		running.Go(func() { exitOn(m.run(ctx, library, join)) })
	}
	running.Wait()
	return 0
}

// Separate is a library whose producers each have a process.
func Separate(library driver.Library) (driver.Library, error) {
	if _, already := library.(*program.Library); already || library == nil {
		return library, nil
	}
	self, err := os.Executable()
	return program.Separate{Library: library, Program: program.Program{
		Title: library.Name(), Args: []string{self, "producer"}, Env: []string{Variable + "=" + library.Name()},
	}}, err
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func (job Job) handlerIn(experiments []*lab.Experiment) (lab.Handler, error) {
	if job.Handler == "" {
		return func(*lab.Call) error { return nil }, nil
	}
	i := slices.IndexFunc(experiments, func(e *lab.Experiment) bool { return e.Name == job.Experiment })
	if i < 0 || experiments[i].Handlers[job.Handler] == nil {
		return nil, fmt.Errorf("to use the handler %q, list it in the Handlers of %s", job.Handler, job.Experiment)
	}
	return experiments[i].Handlers[job.Handler], nil
}

// reporter writes each event at once. A buffer would die with the process, and
// a record that was processed would look lost.
func reporter(job Job, pipe io.Writer) func(history.Event) {
	var mu sync.Mutex
	encoder := json.NewEncoder(pipe)
	return func(e history.Event) {
		mu.Lock()
		defer mu.Unlock()
		e.T, e.Topic = job.Clock.Now(), job.Labels[e.Topic]
		if encoder.Encode(e) != nil {
			os.Exit(2) // The lab is gone.
		}
	}
}
