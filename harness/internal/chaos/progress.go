package chaos

import (
	"fmt"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence/fates"
)

// recordProgress writes the tracker to the history as the run goes, and shows its progress.
// A long run does so less often, so that its report takes no more memory.
func (l *tracker) recordProgress() error {
	defer l.close()
	const mostTicks = 600
	tick, last, lastAt := max(time.Second, l.scenario.Duration/mostTicks), totals{}, l.began
	for await.Sleep(l.t.Context(), lastAt+tick-l.t.Now()) && l.flushIfOpen() {
		now, sum := l.t.Now(), l.totals()
		perSecond := func(name string, records, before int) string {
			rate := float64(records-before) / (now - lastAt).Seconds()
			l.t.Measure(name+"_per_second", rate)
			return fmt.Sprintf("  %s %6.0f/s", name, rate)
		}
		line := fmt.Sprintf("%4.0f s", (now-l.began).Seconds()) + perSecond(fates.Acked, sum.acked, last.acked)
		if l.scenario.Streams() {
			line += perSecond(fates.Arrived, sum.arrived, last.arrived) + fmt.Sprint("  missing ", sum.missing)
		}
		attempt.Env(l.t).Note(line)
		last, lastAt = sum, now
	}
	return nil
}

// flushIfOpen is false once the tracker is closed.
func (l *tracker) flushIfOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ranges.flush()
	l.awaited.RunOptimize()
	l.arrived.RunOptimize()
	return !l.closed
}
