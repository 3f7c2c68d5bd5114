package network

import (
	"context"
	"fmt"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/proxy"
	"kafkalab/harness/lab"
)

// Fault is a path that is cut or slowed, until Heal or the end of the attempt.
type Fault struct {
	t          *lab.T
	path       Path
	impairment *proxy.Impairment
	end        func()
}

// Cut stops a path in silence, like a pulled cable. What was sent meanwhile
// arrives on healing, unless its connection was closed first.
func Cut(t *lab.T, path Path) *Fault { return impair(t, "cut", path, proxy.Effect{}) }

// Delay holds each request and response on a path for a time.
func Delay(t *lab.T, path Path, by time.Duration) *Fault {
	return impair(t, "delay", path, proxy.Effect{Delay: max(by, 1)})
}

// Throttle limits a path to so many bytes a second, over all its connections and both its ways.
func Throttle(t *lab.T, path Path, bytesPerSecond int) *Fault {
	return impair(t, "throttle", path, proxy.Effect{BytesPerSecond: max(bytesPerSecond, 1)})
}

func impair(t *lab.T, name string, path Path, effect proxy.Effect) *Fault {
	start := t.Now()
	f := &Fault{t: t, path: path, impairment: path.proxy(t).Impair(path.frames, effect)}
	f.end = sync.OnceFunc(func() {
		// Stamped first, so that nothing that the fault held back seems to have happened during it.
		end := t.Now()
		f.impairment.Lift()
		t.Record(history.Event{T: end, Type: history.Fault, Name: name, Actor: path.String(), Start: start, Count: f.impairment.Struck()})
	})
	t.Cleanup(func(ctx context.Context) error {
		f.end()
		if err := f.Struck(ctx); err != nil && !attempt.Env(t).Rehearsal && !attempt.Env(t).MayMiss() {
			return attempt.Ending{Status: history.Unreached, Reason: fmt.Sprintf("the %s struck nothing: %v", name, err)}
		}
		return nil
	})
	return f
}

// Struck holds once the fault has held back a request or a response.
func (f *Fault) Struck(context.Context) error {
	if f.impairment.Struck() == 0 {
		return fmt.Errorf("there was no traffic on the path %q", f.path)
	}
	return nil
}

// Heal ends the fault, once it has struck.
func (f *Fault) Heal() {
	defer f.end()
	f.t.Reach("the fault has struck", f.Struck)
}
