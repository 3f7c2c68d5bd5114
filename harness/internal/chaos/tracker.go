package chaos

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

const mostExamples = 3

// tracker follows each record from its send to its arrival, and leaves that in the history as ranges of ids.
// Sets of ids are compressed, so it grows with what goes wrong, and not with the run. It is safe for concurrent use.
type tracker struct {
	t        *lab.T
	scenario *scenario.Scenario
	records  *scenario.Records
	// scrub hides secrets in what the app wrote.
	scrub func(string) string

	mu sync.Mutex
	// first is the first id after the warm-up, which fell due at began. No id is that high until then.
	first, sent int64
	began       time.Duration
	// These have the warm-up's records until it ends, and then only the load's.
	acked, arrived *roaring.Bitmap
	// copies counts the arrivals beyond a record's first.
	unmatched, copies int
	// unwritten has the ids that met each fate since the last flush.
	unwritten map[string]*roaring.Bitmap
	examples  map[string][]string
	closed    bool

	// warmUps has the partition of each record of the warm-up.
	warmUps map[uint32]int32
	// loaded is the lowest of those partitions, once the warm-up is over.
	loaded int32
	newest map[orderedRecords]int64
	timing timing
}

// orderedRecords is the records that must arrive in order.
type orderedRecords struct {
	turn int64
	// partition is the output's. The order in which the lab reads two partitions proves nothing.
	partition int32
}

func newTracker(t *lab.T, s *scenario.Scenario, records *scenario.Records, scrub func(string) string) *tracker {
	return &tracker{
		t: t, scenario: s, records: records, scrub: scrub, first: math.MaxInt64, acked: roaring.New(), arrived: roaring.New(),
		unwritten: map[string]*roaring.Bitmap{}, examples: map[string][]string{}, warmUps: map[uint32]int32{}, newest: map[orderedRecords]int64{},
	}
}

// begin ends the warm-up, whose stragglers are ignored from now on.
func (l *tracker) begin(first int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loaded = slices.Min(append(slices.Collect(maps.Values(l.warmUps)), math.MaxInt32))
	l.first, l.began, l.warmUps = first, l.t.Now(), nil
	l.acked, l.arrived, l.unmatched, l.examples = roaring.New(), roaring.New(), 0, map[string][]string{}
	l.timing = newTiming(l.scenario, l.began)
	l.t.Record(history.Event{T: l.began, Type: history.Mark, Name: fates.BeganMark, ID: first, Value: l.scenario.Load.Rate})
}

// due needs no lock: what it reads is set before any record of the load is sent.
func (l *tracker) due(id int64) time.Duration {
	return l.began + fates.Seconds(float64(id-l.first)/l.scenario.Load.Rate)
}

// sending is told how many records there are, before the last of them can arrive.
func (l *tracker) sending(records int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent = records
}

func (l *tracker) warming() bool { return l.warmUps != nil }

var sendFates = map[history.Status]string{history.Acked: fates.Acked, history.Rejected: fates.Failed, history.Unknown: fates.Unknown}

func (l *tracker) sendEnded(id int64, receipt driver.Receipt, status history.Status) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || id < l.first && !l.warming() {
		return
	}
	fate, acked := sendFates[status], status == history.Acked
	if acked {
		l.acked.Add(uint32(id))
	} else {
		l.addExample(fate, "%v", receipt.Err)
	}
	if l.warming() {
		if acked {
			l.warmUps[uint32(id)] = receipt.Partition
		}
		return
	}
	l.note(fate, id)
	due, now := l.due(id), l.t.Now()
	if l.timing.send(l.records.Turn(id), due, now, acked); acked {
		l.t.Observe(fates.Publish, now-due)
	}
}

// arrival is something that came out at the far end.
type arrival struct {
	// id is scenario.NoID if it has none, and then text shows it.
	id   int64
	text []byte
	// partition is the output's, if there is one.
	partition int32
}

// arrive takes the next arrival.
func (l *tracker) arrive(s arrival) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed:
	case s.id < 0 || s.id >= l.sent:
		if l.unmatched++; l.unmatched <= mostExamples {
			// Once quoted or cut short, a secret would not be known again.
			l.addExample(fates.Unmatched, "%.200q", l.scrub(string(s.text)))
		}
	case l.warming():
		l.arrived.Add(uint32(s.id))
	case s.id >= l.first:
		l.note(fates.Arrived, s.id)
		if !l.arrived.CheckedAdd(uint32(s.id)) {
			l.copies++
		} else if l.scenario.Streams() {
			l.checkOrder(s)
			due, now := l.due(s.id), l.t.Now()
			l.timing.arrival(l.records.Turn(s.id), due, now)
			l.t.Observe(fates.EndToEnd, now-due)
		}
	}
}

// checkOrder is for first arrivals: a second copy is a duplicate, and not a reordering.
func (l *tracker) checkOrder(s arrival) {
	if !l.scenario.Load.Ordered() {
		return
	}
	at := orderedRecords{l.records.Turn(s.id), s.partition}
	if ahead := l.newest[at]; ahead > s.id {
		l.note(fates.Late, s.id)
		l.addExample(fates.Reordered, "record %d of the key %q came behind record %d", s.id, l.records.Key(s.id), ahead)
	}
	l.newest[at] = max(l.newest[at], s.id)
}

// note flushes first if the record has met this fate already, so that the history has every copy.
func (l *tracker) note(fate string, id int64) {
	if l.unwritten[fate] == nil {
		l.unwritten[fate] = roaring.New()
	}
	if !l.unwritten[fate].CheckedAdd(uint32(id)) {
		l.flush()
		l.unwritten[fate].Add(uint32(id))
	}
}

func (l *tracker) flush() {
	for _, fate := range slices.Sorted(maps.Keys(l.unwritten)) {
		recordFate(l.t, fate, l.unwritten[fate])
		l.unwritten[fate].Clear()
	}
}

func recordFate(t *lab.T, fate string, ids *roaring.Bitmap) {
	for from, to := range ids.Ranges() {
		t.Record(history.Event{Type: history.Fate, Name: fate, ID: int64(from), Count: int64(to) - int64(from)})
	}
}

func (l *tracker) example(count, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.addExample(count, format, args...)
}

func (l *tracker) addExample(count, format string, args ...any) {
	if len(l.examples[count]) == mostExamples {
		return
	}
	text := l.scrub(fmt.Sprintf(format, args...))
	if l.examples[count] = append(l.examples[count], text); !l.warming() {
		l.t.Record(history.Event{Type: history.Mark, Name: fates.ExampleMark, Actor: count, Error: text})
	}
}

// close writes what is left. Whatever comes later is ignored.
func (l *tracker) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	l.closed = true
	l.flush()
	l.t.Measure(fates.UnmatchedMeasure, float64(l.unmatched))
	l.timing.record(l.t)
}
