package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/latency"
)

// latencySource is a producer or a subscription.
type latencySource interface {
	SwapLatencies(empty *latency.Histogram) *latency.Histogram
}

// series writes one latency's intervals to its log as they end, so that a long run takes no more memory.
type series struct {
	// log is nil in a worker, which reports its total instead.
	log                    *latency.Log
	sources                []latencySource
	total, interval, spare *latency.Histogram
	// pending joins the next interval.
	pending *latency.Histogram
}

func newSeries(sources []latencySource) *series {
	return &series{sources: sources, total: latency.New(), interval: latency.New(), spare: latency.New(), pending: latency.New()}
}

// openLog replaces the log of an earlier trial.
func (s *trialBase) openLog(name string) *latency.Log {
	file, err := os.Create(s.t.File(name + ".hlog"))
	s.t.Must(err)
	s.t.Cleanup(func(context.Context) error { return file.Close() })
	log, err := latency.NewLog(file, s.clock.Origin())
	s.t.Must(err)
	return log
}

func (s *series) collect(from, to time.Duration) error {
	s.interval.Reset()
	s.interval, s.pending = s.pending, s.interval
	for _, source := range s.sources {
		s.spare = source.SwapLatencies(s.spare)
		s.interval.Merge(s.spare)
		s.spare.Reset()
	}
	if s.interval.Count() == 0 {
		return nil
	}
	s.total.Merge(s.interval)
	if s.log == nil {
		return nil
	}
	return s.log.Write(latency.Interval{From: from, To: to, Histogram: s.interval})
}

// recorder notes each second of a trial: in the logs, in the history, and on the screen.
type recorder struct {
	*trialBase
	published, received *series
	last                totals
	lastAt              time.Duration
	// pace has each whole second's median latency since the warm-up or, with no limit to the rate, its records.
	pace drift
	// These are nil in a worker.
	view    *Watch
	brokers *brokerWatch
}

func newRecorder(s *trialBase, producers, subscriptions []latencySource) *recorder {
	return &recorder{trialBase: s, published: newSeries(producers), received: newSeries(subscriptions), lastAt: s.clock.Now()}
}

func (r *recorder) openLogs() {
	r.published.log = r.openLog(publish)
	if r.Consumers > 0 {
		r.received.log = r.openLog(endToEnd)
	}
}

func (r *recorder) latencies() map[string]time.Duration {
	return latenciesOf(r.published.total, r.received.total)
}

func (r *recorder) collect(now time.Duration) {
	r.t.Must(errors.Join(r.published.collect(r.lastAt, now), r.received.collect(r.lastAt, now)))
}

func (r *recorder) second(now time.Duration, sum totals) {
	r.collect(now)
	perSecond := func(name string, records, before int64) string {
		rate := float64(records-before) / (now - r.lastAt).Seconds()
		r.t.Record(history.Event{T: now, Type: history.Measure, Name: name + "_per_second", Value: rate})
		return fmt.Sprintf("  %s %9s/s", name, rounded(rate))
	}
	line := fmt.Sprintf("%4.0f s", (now - r.schedule.Start).Seconds())
	if r.Rate > 0 {
		line += perSecond("offered", sum.Due, r.last.Due)
	}
	line += perSecond("acked", sum.confirmed(), r.last.confirmed()) + p99(r.published.interval)
	if r.Consumers > 0 {
		line += perSecond("read", sum.Distinct, r.last.Distinct) + p99(r.received.interval)
	}
	line += "  backlog " + rounded(float64(r.backlog(sum)))
	if failures := sum.Rejected + sum.Unknown; failures > 0 {
		line += "  errors " + rounded(float64(failures))
	}
	if r.lastAt+time.Second/2 < r.schedule.Measured {
		line += "  (warm-up)"
	}
	r.notePace(now, sum)
	r.view.show(r, sum)
	attempt.Env(r.t).Note(line)
	r.last, r.lastAt = sum, now
}

func (r *recorder) notePace(now time.Duration, sum totals) {
	const late = 100 * time.Millisecond // A look comes a little after its second.
	switch {
	case r.lastAt+late < r.schedule.Measured || now-late > r.schedule.End() || r.published.interval.Count() == 0:
	case r.Rate == 0 && sum.Ended == sum.Total: // The load has ended within this second.
	case r.Rate > 0:
		r.pace.add(r.published.interval.Percentile(50).Seconds())
	default:
		r.pace.add(float64(sum.confirmed()-r.last.confirmed()) / (now - r.lastAt).Seconds())
	}
}

// watch begins to sample the brokers.
func (r *recorder) watch(view *Watch) { r.view, r.brokers = view, view.sampleBrokers(r.trialBase) }

// conclude records what the seconds add up to.
func (r *recorder) conclude() {
	r.t.Measure(driftShare, r.pace.change())
	r.brokers.conclude(r.schedule.Measured, min(r.schedule.End(), r.last.LastAck+time.Second))
}

func p99(h *latency.Histogram) string {
	if h.Count() == 0 {
		return fmt.Sprintf(" %15s", "")
	}
	return fmt.Sprintf(" p99 %8.2f ms", h.Percentile(99).Seconds()*1000)
}
