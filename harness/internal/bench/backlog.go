package bench

import (
	"time"

	"kafkalab/harness/internal/attempt"
)

// backlogDrain starts the consumers once a backlog has been written, while the producers go on.
// As in OpenMessaging Benchmark, the run's duration then counts from when they have caught up.
type backlogDrain struct {
	*trial
	// began is zero until the consumers have started. readBefore is what they had read by then, in the warm-up.
	began      time.Duration
	readBefore int64
	// lowest is the smallest backlog since then.
	lowest sample
	over   bool
	// ackedBefore is as of the previous look. Consumers that have read that far are level with the producers.
	ackedBefore int64
}

func (d *backlogDrain) follow(now time.Duration, sum totals) {
	switch backlog := (sample{now, d.backlog(sum)}); {
	case d.Backlog == 0 || d.over:
	case d.began == 0:
		if sum.Ended-sum.warmUps() >= d.Backlog/int64(d.Size) {
			d.t.Step("drain the backlog")
			d.began, d.readBefore, d.lowest = now, sum.Distinct, backlog
			d.startReaders()
		}
	case sum.Distinct >= d.ackedBefore*int64(d.Subscriptions):
		d.t.Step("send, with the backlog drained")
		d.figures.drained, d.figures.drainSeconds = float64(sum.Distinct-d.readBefore), (now - d.began).Seconds()
		d.end(now + d.Duration)
	case now-d.lowest.at > attempt.Env(d.t).Patience():
		noteCaveat(d.t, "The consumers could not drain the backlog while the producers ran.")
		d.end(now)
	default:
		d.lowest = lower(d.lowest, backlog)
	}
	d.ackedBefore = sum.confirmed()
}

func (d *backlogDrain) end(at time.Duration) {
	d.over = true
	if d.Duration > 0 {
		d.schedule.EndAt(at)
	}
}
