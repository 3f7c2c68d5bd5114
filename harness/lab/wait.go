package lab

import (
	"context"
	"fmt"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
)

// Condition returns nil once it holds, and until then what it sees instead.
type Condition = func(context.Context) error

// Reach waits for the situation that the experiment is about. If it never
// comes, nothing was tested, and the attempt is inconclusive.
func (t *T) Reach(what string, holds Condition) { t.wait(history.Unreached, what, holds) }

// Within waits for something that the claim promises. If it never comes, the
// attempt fails.
func (t *T) Within(what string, holds Condition) { t.wait(history.Expired, what, holds) }

func (t *T) wait(otherwise history.Status, what string, holds Condition) {
	patience := attempt.Env(t).Patience()
	if err := await.Until(t.Context(), patience, holds); await.IsFinal(err) {
		t.Must(err)
	} else if err != nil {
		t.attempt().Abort(attempt.Ending{Status: otherwise, Reason: t.attempt().TimedOut(fmt.Sprintf("waited %v until %s: %v", patience, what, err))})
	}
}

// Elapse lets time pass. It is for experiments whose subject is that time, such
// as a segment's age; to wait for something to happen, use Reach or Within.
func (t *T) Elapse(d time.Duration) {
	await.Sleep(t.Context(), d)
	t.attempt().AbortIfCancelled()
}

// Timer is the length of one of the broker's timers, such as
// "broker.session.timeout.ms". It is also in the history, for the judge. The
// attempt is skipped if the target does not tell.
func (t *T) Timer(name string) time.Duration {
	d, ok := attempt.Env(t).Timers[name]
	if !ok {
		t.Skip("the target does not tell its %s", name)
	}
	return d
}
