package fates

import (
	"math"
	"time"
)

// Pace is when a load's records fall due.
type Pace struct {
	// Rate is records a second, while it sends.
	Rate float64
	Idle Idle
}

// Idle is a load's gaps: after each Every of sending, it sends nothing For a time. The zero value has none.
type Idle struct{ Every, For time.Duration }

// Due is when the n-th record, from zero, falls due.
func (p Pace) Due(n int64) time.Duration {
	sending := Seconds(float64(n) / p.Rate)
	if p.Idle.Every == 0 {
		return sending
	}
	return sending + sending/p.Idle.Every*p.Idle.For
}

// Within is how many fall due before a time.
func (p Pace) Within(d time.Duration) int64 {
	const roundingError = 1e-6
	if cycle := p.Idle.Every + p.Idle.For; cycle > 0 {
		d = d/cycle*p.Idle.Every + min(d%cycle, p.Idle.Every)
	}
	return int64(math.Ceil(d.Seconds()*p.Rate - roundingError))
}

// Settings is the gaps as a history.Load has them.
func (i Idle) Settings() map[string]string {
	if i.Every == 0 {
		return nil
	}
	return map[string]string{"idle_every": i.Every.String(), "idle_for": i.For.String()}
}

func idleIn(settings map[string]string) (i Idle) {
	i.Every, _ = time.ParseDuration(settings["idle_every"])
	i.For, _ = time.ParseDuration(settings["idle_for"])
	return i
}
