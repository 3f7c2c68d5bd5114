package chaos

import (
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/lab"
)

// shortestFault gives a fault that is over at once some records to be measured by.
const shortestFault = time.Second

// timing is the tracker's latencies and outages. The tracker's lock guards it.
type timing struct {
	// keys is nil unless records share keys.
	keys    []progress
	outage  time.Duration
	windows []window
}

// progress is when a record of one key was last acknowledged, and when one last arrived.
type progress struct {
	acked, arrived time.Duration
	// failing is since when its sends have failed, or zero.
	failing time.Duration
}

// window is the latencies of the records that fell due around one fault.
type window struct {
	from, to time.Duration
	// waiting means that the fault is aimed, and has not struck. Its window then begins later, and has nothing from before.
	waiting bool
	// latencies is by the latency and the phase.
	latencies map[[2]string]*hdrhistogram.Histogram
}

func newTiming(s *scenario.Scenario, began time.Duration) timing {
	var m timing
	if s.Ordered() {
		m.keys = make([]progress, s.Load.Keys)
	}
	for _, f := range s.Faults {
		w := window{from: began + f.At, to: check.Forever - fates.Margin, waiting: f.When != "", latencies: map[[2]string]*hdrhistogram.Histogram{}}
		m.windows = append(m.windows, w)
	}
	return m
}

// key follows each key by itself: one stalled partition is an outage, however well the others
// do. Without keys, each record stands alone, and the outage is the longest wait.
func (m *timing) key(turn int64) *progress {
	if m.keys == nil {
		return &progress{}
	}
	return &m.keys[turn]
}

func (m *timing) send(turn int64, due, now time.Duration, acked bool) {
	key := m.key(turn)
	if key.failing == 0 {
		key.failing = max(due, key.acked)
	}
	m.outage = max(m.outage, now-key.failing)
	if acked {
		key.acked, key.failing = now, 0
		m.observe(fates.Publish, due, now)
	}
}

func (m *timing) arrival(turn int64, due, now time.Duration) {
	key := m.key(turn)
	m.outage, key.arrived = max(m.outage, now-max(due, key.arrived)), now
	m.observe(fates.EndToEnd, due, now)
}

func (m *timing) observe(latency string, due, now time.Duration) {
	for i := range m.windows {
		if w := &m.windows[i]; !w.waiting && due >= w.from-fates.Margin {
			w.add(latency, due, now-due)
		}
	}
}

func (w *window) add(latency string, due, took time.Duration) {
	name := [2]string{latency}
	switch {
	case due+took < w.from:
		name[1] = fates.Before
	case due < w.to:
		name[1] = fates.During
	case due < w.to+fates.Margin:
		name[1] = fates.After
	default:
		return
	}
	if w.latencies[name] == nil {
		// Two digits take a seventh of the memory of the usual three.
		w.latencies[name] = hdrhistogram.New(int64(time.Microsecond), int64(time.Hour), 2)
	}
	_ = w.latencies[name].RecordValue(int64(min(max(took, 0), time.Hour))) // Fails only out of range.
}

func (l *tracker) faultBegun(i int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := &l.timing.windows[i]; w.waiting {
		w.from, w.waiting = l.t.Now(), false
	}
}

// faultNear says whether a fault was in force within a margin of some time.
func (l *tracker) faultNear(from, to time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.timing.windows, func(w window) bool { return !w.waiting && from <= w.to+fates.Margin && w.from-fates.Margin <= to })
}

// faultOver ends the i-th fault's window, and returns it.
func (l *tracker) faultOver(i int) (from, to time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.timing.windows[i]
	w.to = max(l.t.Now(), w.from+shortestFault)
	if w.waiting {
		return w.from, w.from
	}
	return w.from, w.to
}

func (m *timing) record(t *lab.T) {
	t.Measure(fates.OutageMeasure, m.outage.Seconds())
	for i, w := range m.windows {
		for _, latency := range []string{fates.Publish, fates.EndToEnd} {
			for _, phase := range fates.Phases {
				if h := w.latencies[[2]string{latency, phase}]; h != nil {
					p99 := time.Duration(h.ValueAtPercentile(99))
					t.Case(fates.FaultCase(i)).Measure(fates.P99Name(latency, phase)+fates.SecondsSuffix, p99.Seconds())
				}
			}
		}
	}
}
