package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/latency"
)

// thisWorker is what a worker calls itself, in the settings that have its version.
const thisWorker = "worker"

// Measures of the lab's, in a trial that workers run.
const (
	plannedRate          = "planned_rate"
	plannedSubscriptions = "planned_subscriptions"
	// callTime is the length of the round from which the start was timed.
	callTime = "start_call_seconds"
	// offsetsInLogs is the sum of the high watermarks, once every worker has finished.
	offsetsInLogs = "log_offsets"
)

// Measures of a worker's, beside its figures.
const (
	// lateness is how long after the ordered time it started.
	lateness         = "start_late_seconds"
	confirmedRecords = "confirmed_records"
	offsetsRead      = "read_offsets"
	// These follow a latency's name, and a percentile's.
	samplesSuffix, secondsSuffix = "_samples", "_seconds"
)

// widestStart is how far apart the workers may start. Beyond it, their rates may not have been offered together.
const widestStart = time.Second

// workerHistory is what one worker of a trial left.
type workerHistory struct {
	name, place        string
	measures           map[string]float64
	ranges             []history.Event
	finished, unlisted bool
}

func (w *workerHistory) figures() (f figures) {
	for name, field := range f.byName() {
		*field = w.measures[name]
	}
	return f
}

// pooled is the history of a trial that workers ran.
type pooled struct {
	workers []*workerHistory
	// measures are the lab's.
	measures map[string]float64
	byName   map[string]*workerHistory
}

// see takes the next event of a history, and returns the trial that it is then in. That is nil before the first.
func (p *pooled) see(e history.Event) *pooled {
	if e.Type == history.Workers {
		p = &pooled{measures: map[string]float64{}, byName: map[string]*workerHistory{}}
		for i := range int(min(e.Count, mostWorkers)) {
			w := &workerHistory{name: workerName(i), measures: map[string]float64{}}
			p.workers, p.byName[w.name] = append(p.workers, w), w
		}
	}
	if p == nil {
		return nil
	}
	switch w := p.byName[e.Actor]; {
	case w == nil && e.Type == history.Measure:
		p.measures[e.Name] = e.Value
	case w == nil:
	case e.Type == history.Measure:
		w.measures[e.Name] = e.Value
	case e.Type == history.Settings:
		w.place = fmt.Sprintf("pod %s on node %s", e.Settings["pod"], e.Settings["node"])
	case e.Type == history.Confirmed, e.Type == history.Received:
		w.ranges = append(w.ranges, e)
	case e.Name == unlistedMark:
		w.unlisted = true
	case e.Name == figuresMark:
		w.finished = true
	}
	return p
}

// lastWorkers is the last trial, or nil if the lab sent the load itself.
func lastWorkers(e *check.Evidence) (p *pooled) {
	for event := range e.Events() {
		p = p.see(event)
	}
	return p
}

func (p *pooled) sum(measure string) (sum int64) {
	for _, w := range p.workers {
		sum += int64(w.measures[measure])
	}
	return sum
}

// rangesOf has the ranges of the workers that keep accepts.
func (p *pooled) rangesOf(keep func(*workerHistory) bool) streamRanges {
	ranges := streamRanges{}
	for _, w := range p.workers {
		if keep(w) {
			for _, e := range w.ranges {
				at := stream{e.Topic, e.Name, e.Group}
				ranges[at] = append(ranges[at], traffic.Range{First: e.ID, Count: e.Count})
			}
		}
	}
	return ranges
}

// pool gives the figures of the workers that finished, as if one process had sent it all.
func (p *pooled) pool() figures {
	f := figures{pooled: true, offered: p.measures[plannedRate], startSpread: p.startSpread()}
	for _, w := range p.workers {
		if !w.finished {
			continue
		}
		own := w.figures()
		f.add(own)
		if w.unlisted && own.unproven == 0 {
			f.lost += own.lost
		}
	}
	proven := p.rangesOf(func(w *workerHistory) bool { return w.finished && w.figures().unproven == 0 })
	f.lost += float64(proven.lost(int(p.measures[plannedSubscriptions])))
	return f
}

// add leaves out the offered rate and the loss, which are worked out for the whole.
func (f *figures) add(o figures) {
	f.recordBytes += (o.recordBytes - f.recordBytes) * ratio(o.acked, f.acked+o.acked)
	for sum, more := range map[*float64]float64{
		&f.acked: o.acked, &f.failed: o.failed, &f.unknown: o.unknown, &f.unsent: o.unsent, &f.warmUps: o.warmUps,
		&f.duplicated: o.duplicated, &f.reordered: o.reordered, &f.corrupt: o.corrupt,
		&f.cpuSeconds: o.cpuSeconds, &f.backlogGrowth: o.backlogGrowth, &f.drained: o.drained, &f.drainCPUSeconds: o.drainCPUSeconds,
		&f.commits: o.commits, &f.failedCommits: o.failedCommits, &f.revocations: o.revocations,
	} {
		*sum += more
	}
	for highest, other := range map[*float64]float64{
		&f.read: o.read, &f.unproven: o.unproven, &f.backlogged: o.backlogged, &f.idempotent: o.idempotent,
		&f.limitReached: o.limitReached, &f.seconds: o.seconds, &f.generatorBusy: o.generatorBusy, &f.labBusy: o.labBusy,
		&f.machineBusy: o.machineBusy, &f.throttledSeconds: o.throttledSeconds, &f.drainSeconds: o.drainSeconds, &f.commitP50: o.commitP50, &f.commitP99: o.commitP99,
	} {
		*highest = max(*highest, other)
	}
}

// startSpread bounds the time between the first worker's start and the last one's. Each of its parts is read off one clock.
func (p *pooled) startSpread() time.Duration {
	var latest float64
	for _, w := range p.workers {
		latest = max(latest, w.measures[lateness])
	}
	return durationOf(p.measures[callTime] + latest)
}

// judge states that the workers' reports make one whole. It is false if any is missing.
func (p *pooled) judge(e *check.Evidence, v *check.Verdict) (complete bool) {
	complete = true
	for _, w := range p.workers {
		observed := "none"
		if w.finished {
			observed = "from " + cmp.Or(w.place, "an unknown place")
		}
		v.GivenThat("the final report of "+w.name, w.finished, "to arrive", observed)
		complete = complete && w.finished
	}
	if !complete {
		return false
	}
	p.judgeTheWhole(v, e.Optional().Latency(publish), e.Optional().Latency(endToEnd))
	for _, w := range p.workers {
		w.row(v)
	}
	return true
}

// judgeTheWhole states that workers who all finished started together, and that their counts add up.
func (p *pooled) judgeTheWhole(v *check.Verdict, published, received *latency.Histogram) {
	spread := p.startSpread()
	v.GivenThat("the time between the workers' starts", spread <= widestStart, fmt.Sprint("at most ", widestStart), spread)
	v.Count("start_spread_us", int(spread.Microseconds()))
	samples := func(name string, merged *latency.Histogram) {
		v.Given("samples in "+name+".hlog, against the workers' own", merged.Count(), p.sum(name+samplesSuffix))
	}
	samples(publish, published)
	samples(endToEnd, received)
	if !slices.ContainsFunc(p.workers, func(w *workerHistory) bool { return w.unlisted }) {
		all := p.rangesOf(func(*workerHistory) bool { return true })
		v.Given("different records in the acknowledged ranges, against the workers' counts", all.acked(), p.sum(confirmedRecords))
	}
	inLogs := int(p.measures[offsetsInLogs])
	v.Count(offsetsInLogs, inLogs)
	if f := p.pool(); f.read == 1 && f.unproven == 0 {
		v.Given("offsets that the workers read, against those in the logs", p.sum(offsetsRead), inLogs)
	}
}

// row is made of counts, which are only shown: a comparison gates the whole, and not whichever node a pod fell on.
func (w *workerHistory) row(v *check.Verdict) {
	f := w.figures()
	row := map[string]float64{"acked": f.acked, "failed": f.failed + f.unknown, "rate": f.rate(), "busy_percent": 100 * f.generatorBusy}
	if f.read == 1 && f.unproven == 0 {
		row["lost"] = f.lost
	}
	for _, metric := range []string{"publish_p50", "publish_p99", "e2e_p50", "e2e_p99"} {
		if seconds, measured := w.measures[metric+secondsSuffix]; measured {
			row[metric+"_us"] = seconds * 1e6
		}
	}
	for name, value := range row {
		v.Count(w.name+"."+name, int(math.Round(value)))
	}
}
