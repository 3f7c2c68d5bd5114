package attempt

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence"
)

func endOf(ctx context.Context, t *testing.T, body func(*Attempt)) history.Event {
	dir := t.TempDir()
	require.NoError(t, Run(ctx, Options{Dir: dir, Cleanup: t.Context()}, body))
	recorded, err := evidence.Open(dir)
	require.NoError(t, err)
	end, found := recorded.First(history.End, "")
	require.True(t, found)
	return end
}

func TestAPanicIsAnErrorAndStillCleansUpInReverse(t *testing.T) {
	var order []int
	end := endOf(t.Context(), t, func(a *Attempt) {
		for i := range 2 {
			a.Cleanup(func(context.Context) error { order = append(order, i); return nil })
		}
		panic("oops")
	})
	require.Equal(t, history.Broken, end.Status)
	require.Contains(t, end.Error, "oops")
	require.Equal(t, []int{1, 0}, order)
}

func TestACrashOutranksTheTimeoutThatItCaused(t *testing.T) {
	end := endOf(t.Context(), t, func(a *Attempt) {
		a.Break(errors.New("node 2 died"))
		a.Abort(Ending{history.Expired, "waited"})
	})
	require.Equal(t, history.Broken, end.Status)
	require.Equal(t, "node 2 died", end.Error)
}

func TestCleanupOutlivesAnInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	cleanupSaw := errors.New("did not run")
	endOf(ctx, t, func(a *Attempt) {
		a.Cleanup(func(ctx context.Context) error { cleanupSaw = ctx.Err(); return nil })
		interrupt()
	})
	require.NoError(t, cleanupSaw)
}

func TestACleanupThatIsRegisteredLateStillRuns(t *testing.T) {
	var order []string
	note := func(name string) func(context.Context) error {
		return func(context.Context) error { order = append(order, name); return nil }
	}
	endOf(t.Context(), t, func(a *Attempt) {
		a.Cleanup(note("earlier"))
		ending, done := make(chan struct{}), make(chan struct{})
		a.Cleanup(func(context.Context) error { close(ending); <-done; return nil })
		go func() {
			defer close(done)
			<-ending
			a.Cleanup(note("late"))
		}()
	})
	require.Equal(t, []string{"late", "earlier"}, order)
}

func TestAFailedCleanupIsInTheEnd(t *testing.T) {
	end := endOf(t.Context(), t, func(a *Attempt) { a.Cleanup(func(context.Context) error { return errors.New("unhealthy") }) })
	require.Equal(t, history.Completed, end.Status)
	require.Contains(t, end.Error, "unhealthy")
}

func TestACleanupCanFindThatNothingWasTested(t *testing.T) {
	missed := func(context.Context) error { return Ending{history.Unreached, "the cut struck nothing"} }
	end := endOf(t.Context(), t, func(a *Attempt) { a.Cleanup(missed) })
	require.Equal(t, history.Unreached, end.Status)
	require.Equal(t, "the cut struck nothing", end.Error)

	end = endOf(t.Context(), t, func(a *Attempt) { a.Cleanup(missed); a.Abort(Ending{history.Expired, "waited"}) })
	require.Equal(t, history.Expired, end.Status, "an earlier ending stands")
}

func TestHistogramsReachTheEvidence(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Run(t.Context(), Options{Dir: dir}, func(a *Attempt) { a.Observe("send", time.Second) }))
	recorded, err := evidence.Open(dir)
	require.NoError(t, err)
	require.EqualValues(t, 1, recorded.Latency("send").Count())
}
