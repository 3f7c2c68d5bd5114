//go:build !linux

package traffic

import "time"

// alarm sleeps for short times. Outside Linux, Go's own timers are fine enough.
type alarm struct{}

func newAlarm() (*alarm, error) { return &alarm{}, nil }

func (*alarm) sleep(d time.Duration) { time.Sleep(d) }

func (*alarm) close() {}
