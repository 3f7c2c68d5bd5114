package lab

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
)

// T is one attempt at an experiment. Steps are functions that take it.
//
// Like testing.T's Fatal, the methods that end the attempt (Must, Skip, Reach,
// Within and Elapse) are only for the goroutine that Run was called on, and those of Go.
type T attempt.Attempt

func (t *T) attempt() *attempt.Attempt { return (*attempt.Attempt)(t) }

// Context ends when the attempt does.
func (t *T) Context() context.Context { return t.attempt().Context() }

// Now is the time since the attempt began, on the history's clock.
func (t *T) Now() time.Duration { return t.attempt().Clock().Now() }

// Case returns a T for one variant of the experiment. Its events are labelled,
// and check.Evidence.Case finds them again.
func (t *T) Case(name string) *T { return (*T)(t.attempt().Case(name)) }

// Step says what the experiment does next, in the history and on the terminal.
func (t *T) Step(format string, args ...any) {
	t.attempt().AbortIfCancelled()
	t.Record(history.Event{Type: history.Step, Name: fmt.Sprintf(format, args...)})
}

// Mark notes a moment for the judge.
func (t *T) Mark(name string) { t.Record(history.Event{Type: history.Mark, Name: name}) }

// Record adds an event to the history, stamped now unless it has a time.
func (t *T) Record(e history.Event) { t.attempt().Record(e) }

// Observe adds a duration to a histogram, which is saved as NAME.hlog.
func (t *T) Observe(name string, d time.Duration) { t.attempt().Observe(name, d) }

// Cleanup runs f when the attempt ends, however it ends; the last registered runs first.
func (t *T) Cleanup(f func(context.Context) error) { t.attempt().Cleanup(f) }

// Go runs work on another goroutine, which may use the steps and must return once the Context ends.
// Until then, an error from it ends the attempt as an error.
func (t *T) Go(work func() error) {
	done := make(chan struct{})
	t.Cleanup(func(ctx context.Context) error {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return errors.New("a goroutine of T.Go has not returned, though the attempt's context has ended")
		}
	})
	go func() {
		defer close(done)
		t.attempt().Aside(func() { t.Must(work()) })
	}()
}

// Background runs a long step that mostly waits. With Needs.TakesTurns, another such experiment may have the machine
// meanwhile, and Background returns once this one has it again.
func (t *T) Background(step func()) {
	turn := attempt.Env(t).Turn
	turn.Give()
	step()
	t.Must(turn.Take(t.Context()))
}

// Must ends the attempt as an error of the lab, unless err is nil. An error
// that Kafka gives during a fault is not that: record it as an event. From the
// steps, what the target lacks is a skip, and a defect of the target's is a fail.
func (t *T) Must(err error) {
	if err != nil {
		t.attempt().AbortIfCancelled()
		t.attempt().Abort(t.attempt().EndingOf(err))
	}
}

// Skip ends the attempt because the target or the client lacks something.
func (t *T) Skip(format string, args ...any) {
	t.attempt().Abort(attempt.Ending{Status: history.Skipped, Reason: fmt.Sprintf(format, args...)})
}

// Param is the value of one of the experiment's Params.
func (t *T) Param(name string) int {
	value, declared := t.attempt().Param(name)
	if !declared {
		t.Must(fmt.Errorf("to use the parameter %q, list it in the experiment's Params", name))
	}
	return value
}

// Measure notes a value for the judge. Its name ends in its unit.
func (t *T) Measure(name string, value float64) {
	t.Record(history.Event{Type: history.Measure, Name: name, Value: value})
}

// Client is the library under test: "franz-go", "librdkafka", "java", a driver's own name, or "both". It is of no use with Needs.NoClient.
func (t *T) Client() string {
	if library := attempt.Env(t).Library; library != nil {
		return library.Name()
	}
	return driver.Both
}

// ClientHas says whether the library under test declares a trait. Ask this, and not for its name.
func (t *T) ClientHas(trait client.Trait) bool {
	return slices.Contains(attempt.Env(t).Traits(), trait)
}

// File is the path for a file of the experiment's own, which stays in the run folder as evidence.
func (t *T) File(name string) string {
	path, err := filepath.Abs(filepath.Join(t.attempt().Dir(), filepath.Base(name)))
	t.Must(err)
	return path
}
