package historyfile

import (
	"time"

	"golang.org/x/sys/unix"
)

// Clock counts from one reading of the host's monotonic clock. Go's own
// monotonic reading cannot cross to another process; a Clock is a number, so
// the lab and its workers stamp events on one time line.
type Clock int64

// StartClock returns a clock that reads zero now.
func StartClock() Clock { return Clock(monotonic()) }

// Now is the time since the clock started.
func (c Clock) Now() time.Duration { return time.Duration(monotonic() - int64(c)) }

func monotonic() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		panic(err) // Only an unknown clock id can fail.
	}
	return now.Nano()
}
