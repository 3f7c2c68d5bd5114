package traffic

import (
	"math"
	"sync/atomic"
	"time"
)

// Never is the end of a schedule that has none yet.
const Never = time.Duration(math.MaxInt64)

// Schedule is the times that the producers of a run share.
type Schedule struct {
	// Start begins the warm-up, and Measured ends it. Both are set before any writer runs.
	Start, Measured time.Duration
	end             atomic.Int64
}

// EndAt makes a time the last at which records fall due. It may be called at any time.
func (s *Schedule) EndAt(end time.Duration) { s.end.Store(int64(end)) }

// End is that time.
func (s *Schedule) End() time.Duration { return time.Duration(s.end.Load()) }

// pace says when a producer's records fall due, whatever becomes of them.
type pace struct {
	*Schedule
	// rate is records a second, and phase the part of one interval by which this producer follows the first.
	rate, phase float64
}

func (p pace) dueAt(number int64) time.Duration {
	return p.Start + time.Duration(math.Round((float64(number)+p.phase)/p.rate*float64(time.Second)))
}

// dueBefore is how many records fall due before a time.
func (p pace) dueBefore(t time.Duration) int64 {
	const roundingError = 1e-6
	if t == Never {
		return math.MaxInt64
	}
	return max(int64(math.Ceil((t-p.Start).Seconds()*p.rate-p.phase-roundingError)), 0)
}

// Clock is the time line of a run. It is several times cheaper to read than the history's.
type Clock struct{ origin time.Time }

// NewClock returns a clock that shows that time now.
func NewClock(now time.Duration) Clock { return Clock{time.Now().Add(-now)} }

// Now is the time since the origin.
func (c Clock) Now() time.Duration { return time.Since(c.origin) }

// Origin is when the clock showed zero.
func (c Clock) Origin() time.Time { return c.origin }
