package run_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/kfake"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

type silence struct{}

func (silence) Begin(string) (func(string), func()) { return func(string) {}, func() {} }
func (silence) Result(runfolder.Result, bool)       {}
func (silence) Extend()                             {}
func (silence) Note(string)                         {}

func runAll(t *testing.T, experiments ...*lab.Experiment) *runfolder.Folder {
	return runOn(t, kfake.New(kfake.Options{Timers: cluster.Fast}), experiments...)
}

func runOn(t *testing.T, backend cluster.Backend, experiments ...*lab.Experiment) *runfolder.Folder {
	t.Setenv("KAFKALAB_HOME", t.TempDir())
	target, err := backend.Prepare(t.Context())
	require.NoError(t, err)
	jobs := run.Plan(experiments, []string{"client"}, 1, nil)
	folder, err := runfolder.Create(t.TempDir(), runfolder.Run{ID: "test", Target: target, Planned: len(jobs)})
	require.NoError(t, err)
	require.NoError(t, run.Run(t.Context(), run.Config{
		Jobs: jobs, Backend: backend, Folder: folder, Parallel: 4, Budget: &env.Budget{}, Progress: silence{},
	}))
	stored, err := runfolder.Open(folder.Dir)
	require.NoError(t, err)
	return stored
}

func passes(_ *check.Evidence, v *check.Verdict) { v.Expect("lost", 0, 0) }

func TestOnlyInconclusiveAttemptsAreRetried(t *testing.T) {
	nothing := func(*lab.T) {}
	folder := runAll(t,
		&lab.Experiment{Name: "a/inconclusive", Run: nothing, Judge: func(_ *check.Evidence, v *check.Verdict) { v.Given("x", 1, 2) }},
		&lab.Experiment{Name: "a/fail", Run: nothing, Judge: func(_ *check.Evidence, v *check.Verdict) { v.Expect("x", 1, 2) }},
		&lab.Experiment{Name: "a/error", Run: func(*lab.T) { panic("oops") }, Judge: passes},
		&lab.Experiment{Name: "a/skip", Run: nothing, Judge: passes, Needs: lab.Needs{Faults: []lab.Fault{lab.Kill}}},
		&lab.Experiment{Name: "a/pass", Run: nothing, Judge: passes},
	)
	var got []string
	for _, r := range folder.Results {
		got = append(got, fmt.Sprint(r.Experiment, " ", r.Outcome, " ", r.Attempt))
	}
	require.Equal(t, []string{"a/inconclusive inconclusive 3", "a/fail fail 1", "a/error error 1", "a/skip skip 1", "a/pass pass 1"}, got)
	require.Len(t, folder.Retried, 2)
	for _, earlier := range folder.Retried {
		require.FileExists(t, folder.Path(earlier.History))
	}
	require.Equal(t, check.Fail, folder.Outcome())
}

func TestASharersLastAttemptHasTheClusterToItself(t *testing.T) {
	var attempts atomic.Int32
	var neighbourEnded atomic.Bool
	triedTwice := make(chan struct{})
	folder := runAll(t,
		&lab.Experiment{
			Name: "a/sensitive",
			Run: func(t *lab.T) {
				if neighbourEnded.Load() {
					t.Mark("alone")
				}
				if attempts.Add(1) == 2 {
					close(triedTwice)
				}
			},
			Judge: func(e *check.Evidence, v *check.Verdict) {
				v.Given("alone", e.Count(history.Mark), 1)
				passes(e, v)
			},
		},
		&lab.Experiment{Name: "a/neighbour", Judge: passes, Run: func(t *lab.T) {
			<-triedTwice
			t.Elapse(200 * time.Millisecond)
			neighbourEnded.Store(true)
		}},
	)
	require.Equal(t, check.Pass, folder.Outcome())
	require.Equal(t, 3, folder.Results[0].Attempt)
	require.Len(t, folder.Retried, 2)
}

func TestSharersOverlapAndQuietJobsDoNot(t *testing.T) {
	var mu sync.Mutex
	running, besideQuiet := 0, 0
	enter := func(quiet bool) func() {
		mu.Lock()
		defer mu.Unlock()
		if quiet {
			besideQuiet += running
		}
		running++
		return func() { mu.Lock(); running--; mu.Unlock() }
	}
	// Neither sharer can finish unless the other is running.
	var meeting sync.WaitGroup
	meeting.Add(2)
	sharer := func(*lab.T) { defer enter(false)(); meeting.Done(); meeting.Wait() }
	quiet := func(t *lab.T) { defer enter(true)(); t.Elapse(20e6) }
	folder := runAll(t,
		&lab.Experiment{Name: "a/quiet-1", Run: quiet, Judge: passes, Needs: lab.Needs{Quiet: true}},
		&lab.Experiment{Name: "a/sharer-1", Run: sharer, Judge: passes},
		&lab.Experiment{Name: "a/quiet-2", Run: quiet, Judge: passes, Needs: lab.Needs{Quiet: true}},
		&lab.Experiment{Name: "a/sharer-2", Run: sharer, Judge: passes},
	)
	require.Equal(t, 4, folder.Count(check.Pass))
	require.Zero(t, besideQuiet)
}

// mortal is kfake, with clusters that fail their check once dead is set.
type mortal struct {
	cluster.Backend
	dead *atomic.Bool
}

type mortalCluster struct {
	cluster.Cluster
	dead *atomic.Bool
}

func (m mortal) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	opened, err := m.Backend.Open(ctx, layout)
	return mortalCluster{opened, m.dead}, err
}

func (m mortalCluster) Check(context.Context) error {
	if m.dead.Load() {
		return errors.New("the cluster is dead")
	}
	return nil
}

func TestAWaitThatRunsOutOnADeadClusterIsNoFail(t *testing.T) {
	backend := mortal{kfake.New(kfake.Options{Timers: cluster.Fast}), new(atomic.Bool)}
	folder := runOn(t, backend, &lab.Experiment{Name: "a/wait", Judge: passes, Run: func(t *lab.T) {
		backend.dead.Store(true)
		(*attempt.Attempt)(t).Abort(attempt.Ending{Status: history.Expired, Reason: "it never happened"})
	}})
	require.Equal(t, check.Error, folder.Results[0].Outcome)
	require.Contains(t, folder.Results[0].Reason, "the cluster is dead")
}

func TestJobsThatTakeTurnsOverlapOnlyInTheBackground(t *testing.T) {
	var busy, overlaps atomic.Int32
	keepBusy := func(t *lab.T) {
		overlaps.Add(busy.Add(1) - 1)
		t.Elapse(20 * time.Millisecond)
		busy.Add(-1)
	}
	// Neither of the long ones can leave the background until the short one has run.
	shortRan := make(chan struct{})
	long := func(t *lab.T) { keepBusy(t); t.Background(func() { <-shortRan }); keepBusy(t) }
	inTurns := lab.Needs{Quiet: true, TakesTurns: true}
	folder := runAll(t,
		&lab.Experiment{Name: "a/short", Run: func(t *lab.T) { keepBusy(t); close(shortRan) }, Judge: passes, Needs: inTurns},
		&lab.Experiment{Name: "a/long-1", Run: long, Judge: passes, Needs: inTurns, Takes: time.Second},
		&lab.Experiment{Name: "a/long-2", Run: long, Judge: passes, Needs: inTurns, Takes: time.Second},
		&lab.Experiment{Name: "a/quiet", Run: func(t *lab.T) { t.Background(func() { keepBusy(t) }) }, Judge: passes, Needs: lab.Needs{Quiet: true}},
	)
	require.Equal(t, 4, folder.Count(check.Pass))
	require.Zero(t, overlaps.Load())
}
