package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

const (
	// stopGrace is Kubernetes' default terminationGracePeriodSeconds.
	stopGrace = 30 * time.Second
	// lastGrace lets an instance leave its group when the run is over.
	lastGrace = 3 * time.Second
	// restartPause keeps an app that crashes at once from spinning.
	restartPause = time.Second
)

// Instance is one copy of the app, over all its restarts. It is a fault.Victim.
type Instance struct {
	t       *lab.T
	program Program
	setting Setting
	log     *log
	crashed func(i *Instance, status string)

	mu sync.Mutex
	// current is nil while the lab keeps the instance down.
	current    *life
	supervisor sync.WaitGroup
	ends       []time.Duration
}

// Start starts an instance, which ends with the attempt. Whenever it exits by itself,
// crashed is told, on another goroutine, and it is started again.
func (p Program) Start(t *lab.T, setting Setting, crashed func(i *Instance, status string)) *Instance {
	i := &Instance{t: t, program: p, setting: setting, crashed: crashed}
	file, err := os.Create(t.File(LogFile(i.Name())))
	t.Must(err)
	i.log = &log{file: file, now: t.Now}
	t.Cleanup(i.close)
	i.Undergo(t, string(cluster.Start))
	return i
}

// Name is the instance's name in the history.
func (i *Instance) Name() string { return scenario.InstanceName(i.setting.Instance) }

// LogFile names an instance's log, which lies beside the history.
func LogFile(instance string) string { return instance + ".log" }

// LastWords is a sentence with the end of the instance's output.
func (i *Instance) LastWords() string { return i.Name() + " " + i.log.tail.ending() }

// Setting is what its command was told.
func (i *Instance) Setting() Setting { return i.setting }

// Ends lists when its process ended, for whatever reason.
func (i *Instance) Ends() []time.Duration {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.ends)
}

func (i *Instance) noteEnd() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.ends = append(i.ends, i.t.Now())
}

// LogAt quotes the lines of its log at a moment.
func (i *Instance) LogAt(moment time.Duration) string {
	lines, last := i.log.upTo(moment)
	return fmt.Sprintf("%s, up to line %d:\n%s", LogFile(i.Name()), last, strings.Join(lines, "\n"))
}

// Running says whether there is a process to strike.
func (i *Instance) Running() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.current != nil && !i.current.child.Exited()
}

// Undergo acts on all of the instance's processes.
func (i *Instance) Undergo(t *lab.T, action string) {
	i.log.note("%s, %s", action, i.program.When())
	switch cluster.Action(action) {
	case cluster.Start:
		i.mu.Lock()
		defer i.mu.Unlock()
		t.Must(i.begin())
	case cluster.Kill:
		l := i.release()
		l.kill()
		i.requireEnded(t, l)
	case cluster.Stop:
		l := i.release()
		if !l.stop(t.Context(), stopGrace) {
			i.log.note("it did not exit within %v of SIGTERM, and was killed", stopGrace)
		}
		i.requireEnded(t, l)
	case cluster.Pause:
		t.Must(i.signal(t.Context(), (*process.Child).Pause))
	case cluster.Resume:
		t.Must(i.signal(t.Context(), (*process.Child).Resume))
	default:
		t.Must(fmt.Errorf("cannot %s the app", action))
	}
}

// requireEnded keeps a fault that missed from passing: a process that goes on would do the work of the one that was to die.
func (i *Instance) requireEnded(t *lab.T, l *life) {
	i.noteEnd()
	if l.outlived {
		(*attempt.Attempt)(t).Abort(attempt.Ending{Status: history.Unreached, Reason: "a process that " + i.Name() + " started survived the fault, " +
			"and may still be running; start the app in the foreground, as your own user, and without a wrapper that both clears its environment and detaches it"})
	}
}

// signal does not fail for an instance that has just crashed: its supervisor reports that.
func (i *Instance) signal(ctx context.Context, send func(*process.Child, context.Context) error) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if err := send(i.current.child, ctx); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return attempt.Ending{Status: history.Unreached, Reason: fmt.Sprintf("a signal did not reach all of %s: %v", i.Name(), err)}
	}
	return nil
}

// release takes the current life from its supervisor, so that its end is no crash.
func (i *Instance) release() (l *life) {
	i.mu.Lock()
	defer i.mu.Unlock()
	l, i.current = i.current, nil
	return l
}

func (i *Instance) owns(l *life) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.current == l
}

// begin needs the lock.
func (i *Instance) begin() error {
	l, err := i.program.begin(i.program.Prepare(i.program.Command, i.setting), i.log.add)
	if err != nil {
		return fmt.Errorf("the app cannot start: %w", err)
	}
	i.current = l
	i.supervisor.Go(func() { i.supervise(l) })
	return nil
}

func (i *Instance) supervise(l *life) {
	_ = l.child.Wait(context.Background()) // Status tells how it ended.
	if !i.owns(l) {
		return
	}
	<-l.outputRead
	i.log.note("it exited by itself (%s), %s", l.child.Status(), i.program.When())
	i.noteEnd()
	i.crashed(i, l.child.Status())
	if !await.Sleep(i.t.Context(), restartPause) {
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.current != l {
		return
	}
	if err := i.begin(); err != nil {
		i.log.note("%v", err)
	}
}

func (i *Instance) close(ctx context.Context) error {
	if l := i.release(); l != nil {
		i.log.note("the run is over, %s", i.program.When())
		l.stop(ctx, lastGrace)
	}
	i.supervisor.Wait()
	return i.log.close()
}
