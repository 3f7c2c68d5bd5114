package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/lab"
	"kafkalab/harness/latency"
)

const lookInterval = 50 * time.Millisecond

// trial is one run of a workload. All of it happens on the experiment's goroutine,
// which looks at the fleet many times a second, and never touches a record.
type trial struct {
	*fleet
	recorder *recorder
	// second is told of each second that has passed.
	second  func(now time.Duration, sum totals)
	figures figures
	growth  growth
	// lastSecond is the number of the last second that was recorded.
	lastSecond time.Duration
}

// A trialRunner leaves a trial's figures in the history, and returns them with the percentiles.
type trialRunner func(*lab.T, Workload) (figures, map[string]time.Duration)

// inProcess runs trials in this process.
func inProcess(engine traffic.Engine, view *Watch) trialRunner {
	return func(t *lab.T, w Workload) (figures, map[string]time.Duration) {
		t.Step("make the topics, and connect")
		made := makeTopics(t, w)
		tr := newTrial(newFleet(t, w, engine, made))
		tr.recorder.openLogs()
		tr.recorder.watch(view)
		t.Cleanup(func(context.Context) error { tr.recordIfCut(); return nil })
		tr.run()
		tr.close()
		tr.recorder.conclude()
		made.measureCompression(t)
		if w.FindMax {
			made.delete(t) // The next trial needs their room.
		}
		return tr.figures, tr.recorder.latencies()
	}
}

// newTrial starts the consumers, unless they are to find a backlog.
func newTrial(f *fleet) *trial {
	var producers, subscriptions []latencySource
	for _, source := range f.sources {
		producers = append(producers, source)
	}
	for _, s := range f.subscriptions {
		subscriptions = append(subscriptions, s)
	}
	r := newRecorder(f.trialBase, producers, subscriptions)
	if f.Backlog == 0 || f.WarmUp > 0 {
		f.startReaders()
		f.awaitGroups()
	}
	r.lastAt = f.clock.Now()
	return &trial{fleet: f, recorder: r, second: r.second}
}

func (tr *trial) run() {
	tr.send()
	if len(tr.subscriptions) > 0 {
		if err := tr.read(); err != nil {
			tr.figures.unproven = 1
			tr.t.Record(history.Event{Type: history.Unproven, Text: err.Error()})
		}
	}
	tr.recorder.collect(tr.clock.Now())
	tr.readers.stop() // They commit once more.
	tr.measureCommits()
	tr.count()
	tr.figures.record(tr.t)
}

// soFar starts the name of a count that a trial had reached when it was cut short, as by the death of a broker.
const soFar = "so_far."

// recordIfCut knows nothing of loss: the logs were not read to their end.
func (tr *trial) recordIfCut() {
	if tr.sources == nil {
		return // It was closed, as one that ends is.
	}
	sum := tr.totals()
	tr.t.Measure(soFar+"acked", float64(sum.Acked))
	tr.t.Measure(soFar+"failed", float64(sum.Rejected))
	tr.t.Measure(soFar+"unknown", float64(sum.Unknown+sum.Total-sum.Ended))
	tr.t.Measure(soFar+"warm_up", float64(sum.warmUps()))
	tr.t.Measure(soFar+"read", float64(sum.Distinct))
}

// look takes the fleet's totals, and records each second that has passed.
func (tr *trial) look() (now time.Duration, sum totals) {
	now, sum = tr.clock.Now(), tr.totals()
	if second := (now - tr.schedule.Start) / time.Second; second > tr.lastSecond {
		tr.lastSecond = second
		tr.second(now, sum)
	}
	return now, sum
}

// until looks until something holds. It is false if progress has stood still for longer than its patience.
func (tr *trial) until(patience time.Duration, progress func(totals) int64, holds func(time.Duration, totals) bool) bool {
	for last, lastAt := int64(-1), time.Duration(0); ; tr.t.Elapse(lookInterval - (tr.clock.Now()-tr.schedule.Start)%lookInterval) {
		now, sum := tr.look()
		if holds(now, sum) {
			return true
		}
		if progress(sum) != last {
			last, lastAt = progress(sum), now
		}
		if now-lastAt > patience {
			return false
		}
	}
}

func (tr *trial) send() {
	schedule := &tr.schedule
	schedule.Start = tr.clock.Now()
	schedule.Measured = schedule.Start + tr.WarmUp
	if tr.Duration > 0 && (tr.Backlog == 0 || tr.Backlog == wholeRun) {
		schedule.EndAt(schedule.Measured + tr.Duration)
	}
	began := tr.usageAt(schedule.Start)
	tr.writers.start(tr.t)
	sentAll := make(chan time.Duration, 1) // It gets the time at which the last producer ran out of records.
	go func() { tr.writers.running.Wait(); sentAll <- tr.clock.Now() }()

	if tr.WarmUp > 0 {
		tr.t.Step("warm up")
		tr.until(traffic.Never, func(totals) int64 { return 0 }, func(now time.Duration, _ totals) bool {
			return now+lookInterval >= schedule.Measured || len(sentAll) > 0
		})
		tr.t.Elapse(min(schedule.Measured-tr.clock.Now(), lookInterval))
		began = tr.usageAt(tr.clock.Now())
		if tr.Backlog > 0 {
			tr.readers.stop()
		}
		tr.measureCommits()
	}

	tr.t.Step("send")
	// A send ends within its delivery timeout, but for an idempotent one that franz-go has in flight.
	patience, drain := tr.deliveryTimeout()+driver.RequestTimeout, backlogDrain{trial: tr}
	var idleLooks int64
	sent := tr.until(patience, func(sum totals) int64 {
		if sum.Ended == sum.Total {
			idleLooks++ // A slow schedule is no stall.
		}
		if tr.Transaction > 0 {
			return sum.Total // Nothing ends while one fills.
		}
		return sum.Ended - sum.Unknown + idleLooks
	}, func(now time.Duration, sum totals) bool {
		if len(sentAll) == 0 && now < schedule.End() {
			tr.growth.add(sample{now, tr.backlog(sum)})
			drain.follow(now, sum)
		}
		if len(sentAll) == 0 {
			return false
		}
		sum = tr.totals() // The last records may have been sent since the look.
		return sum.Ended == sum.Total
	})
	if !sent {
		tr.writers.close()
		tr.t.Reach("every send has ended", func(context.Context) error {
			if sum := tr.totals(); sum.Ended < sum.Total {
				return fmt.Errorf("%d of %d have", sum.Ended, sum.Total)
			}
			return nil
		})
	}
	tr.measureSending(began, <-sentAll)
	tr.writers.close()
}

func (tr *trial) measureSending(began usage, sentAllAt time.Duration) {
	f, sum, from := &tr.figures, tr.totals(), tr.schedule.Measured
	f.seconds = (max(sum.LastAck, sentAllAt) - from).Seconds()
	if tr.Rate > 0 {
		// The last record of a schedule is due an interval before its end.
		f.seconds = max(f.seconds, float64(sum.Measured)/tr.Rate)
	}
	f.cpuSeconds, f.labBusy, f.machineBusy = tr.usageAt(tr.clock.Now()).since(began)
	if attempt.Env(tr.t).Target.InProcess {
		f.cpuSeconds, f.labBusy = 0, 0
	}
	f.generatorBusy = ratio(max(sentAllAt-from-sum.Waited, sum.Worked).Seconds(), f.seconds)
	f.backlogGrowth, f.throttledSeconds = tr.growth.rate(), sum.Throttled.Seconds()
	if !tr.limitReached.Load() {
		f.unsent = float64(sum.Due - sum.Total)
		tr.addUnsent()
	}
}

// addUnsent gives the records that fell due in vain the latency that they had reached by the end.
// Leaving them out would hide a stall that lasts until then.
func (tr *trial) addUnsent() {
	overdue := latency.New()
	for _, source := range tr.sources {
		source.Overdue(overdue)
	}
	tr.recorder.published.pending.Merge(overdue)
	for range min(len(tr.subscriptions), tr.Subscriptions) {
		tr.recorder.received.pending.Merge(overdue)
	}
}

func (tr *trial) count() {
	f, sum := &tr.figures, tr.totals()
	f.offered, f.recordBytes = tr.Rate, float64(tr.recordBytes())
	if sum.AckedBytes > 0 {
		f.recordBytes += float64(sum.AckedBytes)/float64(sum.Acked) - float64(tr.Size)
	}
	f.acked, f.failed, f.unknown, f.warmUps = float64(sum.Acked), float64(sum.Rejected), float64(sum.Unknown), float64(sum.warmUps())
	f.lost = float64(tr.missing())
	f.duplicated = float64(tr.worst(func(s subscription) int64 { return s.Received().Duplicated }))
	f.reordered = float64(tr.worst(func(s subscription) int64 { return s.Received().Reordered }))
	f.corrupt = float64(tr.worst(func(s subscription) int64 { return s.Received().Corrupt }))
	f.backlogged = oneIf(tr.Backlog > 0)
	f.read, f.idempotent, f.limitReached = oneIf(len(tr.subscriptions) > 0), oneIf(!tr.Producer.NoIdempotence), oneIf(tr.limitReached.Load())

	failures := map[string]int64{}
	for _, source := range tr.sources {
		for text, records := range source.Errors() {
			failures[text] += records
		}
	}
	for _, text := range slices.Sorted(maps.Keys(failures)) {
		tr.t.Record(history.Event{Type: history.ClientError, Actor: "producers", Error: text, Count: failures[text]})
	}
}
