// Package await waits for conditions.
package await

import (
	"context"
	"errors"
	"time"
)

const (
	// The pause between looks doubles from the first to the second of these,
	// so that a short wait ends promptly and a long one costs little.
	shortestPause = 10 * time.Millisecond
	longestPause  = 160 * time.Millisecond

	// lookTimeout keeps one request to a frozen broker from using up the whole wait.
	lookTimeout = 10 * time.Second
)

// Final is an error that no waiting can cure.
type Final interface {
	error
	Final()
}

// IsFinal says whether an error is, or wraps, a Final.
func IsFinal(err error) bool {
	_, final := errors.AsType[Final](err)
	return final
}

// Until looks until holds returns nil, or a Final error. When time runs out, it
// returns the last thing that holds saw.
func Until(ctx context.Context, patience time.Duration, holds func(context.Context) error) error {
	deadline := time.Now().Add(patience)
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		look, cancel := context.WithTimeout(ctx, lookTimeout)
		err := holds(look)
		cancel()
		if err == nil || IsFinal(err) || time.Now().After(deadline) {
			return err
		}
		if !Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

// Sleep returns false if the context ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
