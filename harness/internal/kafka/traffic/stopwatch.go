package traffic

import "time"

// Stopwatch times the work that an engine does for a source on another goroutine, such as
// encoding or compressing, so that a run can tell when that was its limit.
type Stopwatch struct {
	source *Source
	worked time.Duration
}

// NewStopwatch returns one for work that is done a piece at a time.
func (s *Source) NewStopwatch() *Stopwatch { return &Stopwatch{source: s} }

// Start returns what Stop takes.
func (w *Stopwatch) Start() time.Duration { return w.source.clock.Now() }

// Stop ends a piece of work.
func (w *Stopwatch) Stop(started time.Duration) {
	s, now := w.source, w.source.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	w.worked += max(now-max(started, s.plan.Schedule.Measured), 0)
	s.counts.Worked = max(s.counts.Worked, w.worked)
}
