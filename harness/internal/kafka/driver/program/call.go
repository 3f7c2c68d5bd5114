package program

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

type waiter struct {
	op   string
	hear func(answer)
}

// ask calls hear exactly once, on any goroutine. The context ends only the wait for room in the pipe.
func (s *session) ask(ctx context.Context, r request, hear func(answer)) {
	s.mu.Lock()
	gone := s.gone
	s.lastID++
	if gone == nil {
		r.ID, s.waiting[s.lastID] = s.lastID, waiter{r.Op, hear}
	}
	s.mu.Unlock()
	if gone != nil {
		hear(answer{Error: gone})
		return
	}
	line, _ := json.Marshal(r) // Its types cannot fail.
	select {
	case s.lines <- append(line, '\n'):
	case <-s.ended:
	case <-ctx.Done(): // The end of the session answers it.
	}
}

// call is ask with a wait for the answer.
func (s *session) call(ctx context.Context, r request) answer {
	answered := make(chan answer, 1)
	s.ask(ctx, r, func(a answer) { answered <- a })
	silence := func() string { return fmt.Sprintf("%s has not answered the request %q", s.title, r.Op) }
	// Ticks are counted, so that a pause of this process is not held against the driver.
	for ticks := time.Duration(1); ; ticks++ {
		select {
		case a := <-answered:
			return a
		case <-ctx.Done():
			return answer{Error: &failure{Text: silence(), TimedOut: true}}
		case <-time.After(tick):
		}
		if ctx.Done() == nil && ticks*tick > r.patience() {
			s.silent.Store(new(fmt.Sprintf("%s in %v; is its output flushed?", silence(), r.patience())))
			s.child.Kill()
		} else if ticks%30 == 0 {
			s.warn(silence())
		}
	}
}

const tick = time.Second

// patience is for a request whose caller has no deadline. A commit or a close may have to wait for a broker.
func (r request) patience() time.Duration {
	if r.Op == "poll" {
		return time.Duration(r.WaitMillis)*time.Millisecond + 60*tick
	}
	return 600 * tick
}

func (s *session) dispatch(line []byte) (flaw string) {
	var a answer
	if err := json.Unmarshal(line, &a); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
			return fmt.Sprintf("the wrong type for %s: a %s", strings.TrimPrefix(mistyped.Field, "Resolved."), mistyped.Value)
		}
		return notAMessage
	}
	s.mu.Lock()
	w, asked := s.waiting[a.ID]
	if flaw = a.flaw(w.op); flaw == "" {
		delete(s.waiting, a.ID)
	}
	s.mu.Unlock()
	switch {
	case a.ID == 0 && a.Warning != "":
		s.warn(a.Warning)
	case !asked:
		return "an answer to no open request"
	case flaw == "":
		if a.Error != nil {
			a.Error.Text = s.scrub(a.Error.Text)
		}
		for _, said := range []map[string]string{a.Effective, a.Ignored} {
			for name, text := range said {
				said[name] = s.scrub(text)
			}
		}
		w.hear(a)
	}
	return flaw
}

func (s *session) warn(text string) {
	s.mu.Lock()
	onRetry := s.lastOpened.OnRetry
	s.mu.Unlock()
	if onRetry != nil {
		onRetry(fmt.Errorf("%.1000s", s.scrub(text)))
	}
}
