package env

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Turn is one job's claim on a machine that only one job may keep busy. A nil Turn never waits.
type Turn struct {
	Machine *semaphore.Weighted
	held    bool
}

// Take waits for the machine, unless the job has it.
func (t *Turn) Take(ctx context.Context) error {
	if t == nil || t.held {
		return nil
	}
	err := t.Machine.Acquire(ctx, 1)
	t.held = err == nil
	return err
}

// Give lets the next job have the machine, if this one has it.
func (t *Turn) Give() {
	if t != nil && t.held {
		t.held = false
		t.Machine.Release(1)
	}
}
