package run

import (
	"context"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/lab"
)

const (
	stallProbe = 50 * time.Millisecond
	// A machine that is only busy wakes a sleeper sooner than this.
	shortestStall = 25 * time.Millisecond
)

// watchStalls records each time that the lab woke late, until stop returns.
// The judge can then tell a slow broker from a machine that stood still.
func watchStalls(t *lab.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	due := t.Now() + stallProbe
	watching.Go(func() {
		for goOn := true; goOn; {
			goOn = await.Sleep(ctx, due-t.Now())
			now := t.Now()
			if now-due > shortestStall {
				t.Record(history.Event{Type: history.Stall, Start: due, T: now})
			}
			due = now + stallProbe
		}
	})
	return func() { cancel(); watching.Wait() }
}
