// Package attempt runs one try at an experiment: it records the history, turns
// an abort into an end event, and cleans up. lab.T is its public face.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/admin"
)

// cleanupTimeout bounds each cleanup. Restarting a broker on a busy machine is the slowest.
// A faults file's command outlasts it: that has the user's own timeout.
const cleanupTimeout = 2 * time.Minute

// Ending is why an attempt stops early. As the cause of the attempt's
// cancelled context, it also lets another goroutine end it.
type Ending struct {
	Status history.Status
	Reason string
}

func (e Ending) Error() string { return e.Reason }

// Options is what an attempt needs from its runner.
type Options struct {
	Env *env.Env
	// Dir receives history.jsonl and the histograms.
	Dir string
	// Params has the value of each of the experiment's parameters.
	Params map[string]int
	// OnStep is told each step as it begins.
	OnStep func(string)
	// Cleanup is the context of the cleanups. It is not the attempt's own,
	// because a fault must be undone after Ctrl-C too. It ends once the cluster
	// is to be thrown away, and failures to repair that no longer count.
	Cleanup context.Context
}

// Attempt is a view of a running attempt. Views differ in the case that labels
// their events, and in their environment.
type Attempt view

// view is an alias, so that Env can take any type that is defined as an Attempt.
// It has no exported field, or lab.T would export it too.
type view = struct {
	run      *run
	ctx      context.Context
	env      *env.Env
	caseName string
}

// Env is the environment of an Attempt or a lab.T.
func Env[T ~view](t *T) *env.Env { return view(*t).env }

type envKey struct{}

// EnvIn is Env for the conditions that are given only a context, such as fault.Healed.
func EnvIn(ctx context.Context) (*env.Env, error) {
	if e, ok := ctx.Value(envKey{}).(*env.Env); ok {
		return e, nil
	}
	return nil, errors.New("this condition needs the attempt's context; pass it to T.Reach or T.Within, or call it with T.Context")
}

type run struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	started time.Time
	clock   historyfile.Clock
	history *historyfile.Writer
	onStep  func(string)
	params  map[string]int
	dir     string

	clientErrors clientErrors
	// outOfFiles, once set, is why the attempt proves nothing about the target.
	outOfFiles atomic.Pointer[string]
	// defects has the requests whose defect is in the history.
	defects sync.Map

	mu        sync.Mutex
	cleanups  []func(context.Context) error
	latencies latencies
}

// Run calls body and leaves a complete history in the folder. It returns an
// error only if the evidence could not be written.
func Run(ctx context.Context, options Options, body func(*Attempt)) error {
	writer, err := historyfile.Create(evidence.HistoryPath(options.Dir))
	if err != nil {
		return err
	}
	r := &run{started: time.Now(), clock: historyfile.StartClock(), history: writer, onStep: options.OnStep, params: options.Params, dir: options.Dir, latencies: latencies{}}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	a := (&Attempt{run: r}).With(options.Env)
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		a.Record(history.Event{Type: history.Param, Name: name, Count: int64(r.params[name])})
	}

	ending := a.call(body)
	r.cancel(context.Canceled)
	if late := a.cleanUp(options.Cleanup); ending.Status == history.Completed {
		ending = late
	}
	if trouble := process.OutOfFiles(ending.Reason); trouble != "" {
		ending = Ending{history.Broken, trouble}
	} else if trouble := r.outOfFiles.Load(); trouble != nil {
		ending = Ending{history.Broken, *trouble}
	}
	a.Record(history.Event{Type: history.End, Status: ending.Status, Error: ending.Reason})
	return errors.Join(writer.Close(), r.closeLatencies())
}

func (a *Attempt) call(body func(*Attempt)) (ending Ending) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case Ending:
			ending = p
		default:
			ending = Ending{history.Broken, fmt.Sprintf("panic: %v\n%s", p, debug.Stack())}
		}
	}()
	body(a)
	a.AbortIfCancelled()
	return Ending{Status: history.Completed}
}

// Aside lets another goroutine use the steps: if body aborts, that ends the attempt.
func (a *Attempt) Aside(body func()) {
	if ending := a.call(func(*Attempt) { body() }); ending.Status != history.Completed {
		a.run.cancel(ending)
	}
}

// Try runs body, and is false if that aborted as unreached or skipped. Any other abort still ends the attempt.
func (a *Attempt) Try(body func()) bool {
	ending := a.call(func(*Attempt) { body() })
	if !slices.Contains([]history.Status{history.Completed, history.Unreached, history.Skipped}, ending.Status) {
		a.Abort(ending)
	}
	a.AbortIfCancelled()
	return ending.Status == history.Completed
}

// Together runs n bodies at once, as Aside does, and waits for them.
func (a *Attempt) Together(n int, body func(i int)) {
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { a.Aside(func() { body(i) }) })
	}
	running.Wait()
	a.AbortIfCancelled()
}

// cleanUp returns how an attempt whose body completed has ended. A cleanup that
// finds out too late that nothing was tested says so by returning an Ending.
func (a *Attempt) cleanUp(parent context.Context) Ending {
	ending := Ending{Status: history.Completed}
	var failures error
	for cleanup := a.run.takeCleanup(); cleanup != nil; cleanup = a.run.takeCleanup() {
		ctx, cancel := context.WithTimeout(parent, cleanupTimeout)
		err := cleanup(ctx)
		if defect, ok := errors.AsType[admin.Defect](err); ok {
			a.noteDefect(defect) // The claim has been tested. The run's sweep says what is left behind.
		} else if parent.Err() == nil && !errors.As(err, &ending) {
			failures = errors.Join(failures, err)
		}
		cancel()
	}
	if failures != nil && ending.Status != history.Completed {
		ending.Status = history.Broken
	}
	if failures != nil {
		ending.Reason = "cleaning up: " + failures.Error()
	}
	return ending
}

// takeCleanup removes the newest cleanup, and is nil if there is none. A goroutine
// that is still in a step may register one while the others run.
func (r *run) takeCleanup() func(context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.cleanups) == 0 {
		return nil
	}
	last := len(r.cleanups) - 1
	cleanup := r.cleanups[last]
	r.cleanups = r.cleanups[:last]
	return cleanup
}

// Abort ends the attempt from its own goroutine. If it was already cancelled,
// that cause wins: what went wrong afterwards is only a symptom.
func (a *Attempt) Abort(ending Ending) {
	a.AbortIfCancelled()
	panic(ending)
}

// AbortIfCancelled ends the attempt if another goroutine asked for that.
func (a *Attempt) AbortIfCancelled() {
	cause := context.Cause(a.run.ctx)
	if cause == nil {
		return
	}
	panic(a.EndingOf(cause))
}

// EndIfRehearsal ends a rehearsal as completed.
func (a *Attempt) EndIfRehearsal() {
	if Env(a).Rehearsal {
		a.Abort(Ending{Status: history.Completed})
	}
}

// Break ends the attempt from any goroutine, as EndingOf says.
func (a *Attempt) Break(err error) { a.run.cancel(err) }

// Context ends with the attempt.
func (a *Attempt) Context() context.Context { return a.ctx }

// With returns a view with another environment.
func (a *Attempt) With(e *env.Env) *Attempt {
	there := &Attempt{run: a.run, env: e, caseName: a.caseName}
	there.ctx = admin.OnDefect(context.WithValue(a.run.ctx, envKey{}, e), there.noteDefect)
	return there
}

// Param is the value of a parameter, if the experiment has it.
func (a *Attempt) Param(name string) (value int, declared bool) {
	value, declared = a.run.params[name]
	return value, declared
}

// Dir is the attempt's folder.
func (a *Attempt) Dir() string { return a.run.dir }

// Clock stamps this attempt's events.
func (a *Attempt) Clock() historyfile.Clock { return a.run.clock }

// Case returns a view that labels its events with a case.
func (a *Attempt) Case(name string) *Attempt {
	labelled := *a
	labelled.caseName = name
	return &labelled
}

// Record adds an event, stamped now unless it has a time.
func (a *Attempt) Record(e history.Event) {
	if e.T == 0 {
		e.T = a.run.clock.Now()
	}
	e.Case = a.caseName
	if e.Error != "" {
		a.run.clientErrors.add(e)
		if trouble := process.OutOfFiles(e.Error); trouble != "" {
			a.run.outOfFiles.Store(&trouble)
			a.Break(errors.New(trouble))
		}
	}
	if a.env != nil {
		a.env.Written.Note(e)
	}
	if err := a.run.history.Write(e); err != nil {
		a.Break(err)
	}
	if e.Type == history.Step && a.run.onStep != nil {
		a.run.onStep(e.Name)
	}
}

// Cleanup registers work for the end of the attempt; the last runs first.
func (a *Attempt) Cleanup(cleanup func(context.Context) error) {
	a.run.mu.Lock()
	defer a.run.mu.Unlock()
	a.run.cleanups = append(a.run.cleanups, cleanup)
}
