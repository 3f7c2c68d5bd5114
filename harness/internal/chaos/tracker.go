package chaos

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

const mostExamples = 3

// tracker follows each record from its send to its arrival, and leaves both in the history. Its own counts only say when to stop.
// Sets of ids are compressed, so it grows with what goes wrong, and not with the run. It is safe for concurrent use.
type tracker struct {
	t        *lab.T
	scenario *scenario.Scenario
	records  *scenario.Records
	// scrub hides secrets in what the app wrote.
	scrub func(string) string
	// input is the label of the topic that the load goes to.
	input string

	mu sync.Mutex
	// first is the first id after the warm-up, which fell due at began. No id is that high until then.
	first, sent int64
	began       time.Duration
	// These have the warm-up's records until it ends, and then only the load's.
	acked, arrived *roaring.Bitmap
	// copies counts the arrivals beyond a record's first.
	unmatched, copies int
	ranges            *rangeWriter
	examples          map[string][]string
	closed            bool

	// warmUps has the partition of each record of the warm-up.
	warmUps map[uint32]int32
	// loaded is the lowest of those partitions, once the warm-up is over.
	loaded int32
	timing timing
}

func newTracker(t *lab.T, s *scenario.Scenario, records *scenario.Records, scrub func(string) string, input string) *tracker {
	return &tracker{
		t: t, scenario: s, records: records, scrub: scrub, input: input, first: math.MaxInt64, acked: roaring.New(), arrived: roaring.New(),
		ranges: newRangeWriter(t), examples: map[string][]string{}, warmUps: map[uint32]int32{},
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
	load := history.Event{T: l.began, Type: history.Load, Topic: l.input, ID: first, Value: l.scenario.Load.Rate}
	if l.scenario.Load.Ordered() && l.scenario.Streams() {
		load.Count, load.Key = l.records.Turns(), new(l.scrub(l.scenario.Load.Key))
	}
	l.t.Record(load)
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

func (l *tracker) sendEnded(id int64, receipt driver.Receipt, settings client.Producer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || id < l.first && !l.warming() {
		return
	}
	send := receipt.Ends(history.Event{Type: history.Send, Actor: string(faults.Load), Topic: l.input, ID: id}, settings)
	acked := send.Status == history.Acked
	if acked {
		l.acked.Add(uint32(id))
	} else {
		l.addExample(fates.OfSend[send.Status], "%v", receipt.Err)
	}
	if l.warming() {
		if acked {
			l.warmUps[uint32(id)] = receipt.Partition
		}
		return
	}
	due, now := l.due(id), l.t.Now()
	send.T, send.Start, send.Error, send.Code, send.TimedOut = now, due, "", 0, false // A range has many errors, and the examples show some.
	l.ranges.add(send)
	if l.timing.send(l.records.Turn(id), due, now, acked); acked {
		l.t.Observe(fates.Publish, now-due)
	}
}

// arrival is something that came out at the far end.
type arrival struct {
	// id is scenario.NoID if it has none, and then text shows it.
	id   int64
	text []byte
	// topic is a label, and empty outside Kafka.
	topic, pass string
	partition   int32
	offset      int64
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
		due, now := l.due(s.id), l.t.Now()
		l.recordArrival(s, now)
		if !l.arrived.CheckedAdd(uint32(s.id)) {
			l.copies++
		} else if l.scenario.Streams() {
			l.timing.arrival(l.records.Turn(s.id), due, now)
			l.t.Observe(fates.EndToEnd, now-due)
		}
	}
}

func (l *tracker) recordArrival(s arrival, now time.Duration) {
	e := history.Event{T: now, Type: history.Read, Name: s.pass, Topic: s.topic, Partition: s.partition, Offset: s.offset, ID: s.id, ReadCommitted: true}
	switch {
	case s.topic == "":
		e = history.Event{T: now, Type: history.Row, Name: "output", Offset: -1, ID: s.id}
	case !l.scenario.Load.Ordered():
	case s.topic == l.input:
		l.ranges.keepOrder(l.records.Turn(s.id), s.partition)
	default: // In an app's output, only which copy came first counts across partitions.
		l.ranges.keepOrder(s.id, s.partition)
	}
	l.ranges.add(e)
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
		l.t.Record(history.Event{Type: history.Example, Name: count, Text: text})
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
	l.ranges.flush()
	l.t.Measure(fates.UnmatchedMeasure, float64(l.unmatched))
	l.timing.record(l.t)
}
