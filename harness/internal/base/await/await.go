// Package await waits for conditions.
package await

import (
	"context"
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

// Until looks until holds returns nil. When time runs out, it returns the last
// thing that holds saw.
func Until(ctx context.Context, patience time.Duration, holds func(context.Context) error) error {
	deadline := time.Now().Add(patience)
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		look, cancel := context.WithTimeout(ctx, lookTimeout)
		err := holds(look)
		cancel()
		if err == nil || time.Now().After(deadline) {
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
