package program

import (
	"context"
	"time"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

// remote is one client in a driver's program.
type remote struct {
	*session
	number    int
	effective driver.Settings
	// release stops renewing the client's token, and ends its program unless that is shared.
	release func()
}

func (r *remote) call(ctx context.Context, q request) answer {
	q.Client = r.number
	return r.session.call(ctx, q)
}

func (r *remote) Settings() map[string]string { return secret.Hide(r.effective) }

// open is a Lack if the driver ignores a setting that an experiment rests on.
func (l *Library) open(to driver.Connection, q request) (*remote, error) {
	s, release, err := l.session()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	r := &remote{session: s, release: func() { cancel(); release() }}
	s.hide(to.Secrets()...)
	s.mu.Lock()
	s.clients++
	r.number, s.lastOpened = s.clients, to
	s.mu.Unlock()

	q.Op = "open"
	if q.Own == nil {
		q.Connection, err = r.describe(ctx, to)
	}
	if err == nil {
		opening, opened := context.WithTimeout(ctx, helloWithin)
		defer opened()
		a := r.call(opening, q)
		if r.effective, err = a.Effective, a.Error.err(); err == nil && to.Given == nil {
			err = lackIn(a.Ignored, q.Settings, l.Name())
		}
	}
	if err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// CPU is what the program has used.
func (r *remote) CPU() (used time.Duration, _ error) {
	for _, running := range r.child.Processes() {
		times, err := running.Times()
		if err != nil {
			return 0, err
		}
		used += time.Duration((times.User + times.System) * float64(time.Second))
	}
	return used, nil
}
