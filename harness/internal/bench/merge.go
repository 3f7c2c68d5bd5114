package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/latency"
)

// workersFolder, beside the history, has each worker's own histograms.
const workersFolder = "workers"

// take queues a worker's report, unless it is nil or no news. It says what is wrong if the worker has given up.
func (c *coordinator) take(w *remoteWorker, r *workerReport) (trouble string) {
	if r == nil || !r.final() && w.newest != nil && r.At <= w.newest.At {
		return ""
	}
	w.newest, w.heardAt, w.bytes, w.queue = r, c.clock.Now(), r.Bytes, append(w.queue, r)
	w.waiting = ""
	if !r.final() {
		return ""
	}
	if end := r.History[len(r.History)-1]; end.Status != history.Completed {
		return fmt.Sprintf("%s gave up: %s", w, end.Error)
	}
	c.adopt(w, r.History)
	return ""
}

// adopt puts a worker's history into the lab's, at the time of its arrival.
func (c *coordinator) adopt(w *remoteWorker, events []history.Event) {
	share := c.share(slices.Index(c.workers, w))
	about := map[string]string{
		"pod": w.place.Pod, "node": w.place.Node, "image": w.place.Image,
		"partitions": fmt.Sprintf("%d to %d", share.Part.FirstPartition, int(share.Part.FirstPartition)+share.Partitions-1),
	}
	for _, e := range events {
		e.T = 0
		switch {
		case e.Type == history.End:
		case e.Actor == thisWorker:
			maps.Copy(about, e.Settings)
		case e.Type == history.Settings:
			if w == c.workers[0] { // The clients' settings are the same in all.
				c.record(e)
			}
		default:
			e.Actor = w.name
			if e.Text != "" {
				e.Text = w.name + ": " + e.Text
			}
			c.record(e)
		}
	}
	c.record(history.Event{Type: history.Settings, Actor: w.name, Settings: about})
}

// mergeSeconds records each second that every worker has reported. One that any of them has not joins the next.
func (c *coordinator) mergeSeconds() {
	for {
		var next int64
		for _, w := range c.workers {
			if len(w.queue) == 0 {
				return
			}
			if head := w.queue[0]; !head.final() {
				next = max(next, head.second())
			}
		}
		level := true
		for _, w := range c.workers {
			if head := w.queue[0]; !head.final() && head.second() < next {
				w.queue, level = w.queue[1:], false
			}
		}
		if next == 0 {
			return // Only final reports are left.
		}
		if level {
			c.mergeHeads()
		}
	}
}

func (c *coordinator) mergeHeads() {
	sum, at := noTotals, time.Duration(0)
	for _, w := range c.workers {
		head := w.queue[0]
		c.advance(w, head)
		sum.add(head.Totals)
		if !head.final() {
			w.queue, at = w.queue[1:], max(at, head.At)
		}
	}
	c.recorder.second(c.schedule.Start+at, sum)
}

// advance brings a worker's histograms up to a report.
func (c *coordinator) advance(w *remoteWorker, to *workerReport) {
	if w.current == to {
		return
	}
	w.current = to
	for name, histogram := range w.latencies {
		if log, has := to.Latencies[name]; has {
			var err error
			histogram.latest, err = latency.ReadLog(strings.NewReader(log))
			c.t.Must(err)
		}
	}
}

// mergeTheRest brings the logs up to the final reports, and keeps each worker's part of them.
func (c *coordinator) mergeTheRest() {
	folder, end := c.t.File(workersFolder), c.recorder.lastAt
	c.t.Must(os.MkdirAll(folder, 0o777))
	for _, w := range c.workers {
		c.advance(w, w.newest)
		end = max(end, c.schedule.Start+w.newest.At)
		measures := map[string]float64{}
		for name, histogram := range w.latencies {
			measures[name+samplesSuffix] = float64(histogram.latest.Count())
			if log, has := w.newest.Latencies[name]; has {
				c.t.Must(os.WriteFile(filepath.Join(folder, w.name+"."+name+".hlog"), []byte(log), 0o666))
			}
		}
		for metric, d := range latenciesOf(w.latencies[publish].latest, w.latencies[endToEnd].latest) {
			measures[metric+secondsSuffix] = d.Seconds()
		}
		for _, name := range slices.Sorted(maps.Keys(measures)) {
			c.record(history.Event{Type: history.Measure, Actor: w.name, Name: name, Value: measures[name]})
		}
	}
	c.recorder.collect(end)
}

// flaws is what the judge would hold against the merged figures, if this trial were the last.
func (c *coordinator) flaws() string {
	var v check.Verdict
	c.history.judgeTheWhole(&v, c.recorder.published.total, c.recorder.received.total)
	var unmet []string
	for _, given := range v.Checks {
		if !given.Held {
			unmet = append(unmet, given.String())
		}
	}
	return strings.Join(unmet, "; ")
}
