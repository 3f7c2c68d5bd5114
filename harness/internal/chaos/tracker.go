package chaos

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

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
	// The load is the ids from first to before last. The others are not judged, and only show that the app is at work.
	// Each is math.MaxInt64 until it is known.
	first, last int64
	// sent is above every id that has been sent.
	sent int64
	// began is when the load's first record fell due.
	began time.Duration
	pace  fates.Pace
	// awaited has the acknowledged records that must come out, and queried the output command's last answer.
	// The three sets have the warm-up's records until it ends, and then only later ones.
	awaited, arrived, queried *roaring.Bitmap
	acked                     int
	// outputs counts all that came out where no ids are looked for.
	outputs int
	// unmatched counts the arrivals with no id that was sent, and copies those beyond a record's first.
	unmatched, copies int
	ranges            *rangeWriter
	examples          map[string][]string
	closed            bool

	// unjudged has where each record went that is not judged, and is meant to come out. Without a topic, the partition is an instance.
	unjudged map[uint32]driver.Place
	// answered has, by instance, the records that it acknowledged itself.
	answered map[int32]*roaring.Bitmap
	// loaded is the input's lowest partition that has records, once the warm-up is over.
	loaded int32
	timing timing
}

func newTracker(t *lab.T, s *scenario.Scenario, records *scenario.Records, scrub func(string) string, input string) *tracker {
	return &tracker{
		t: t, scenario: s, records: records, scrub: scrub, input: input, first: math.MaxInt64, last: math.MaxInt64, pace: s.Pace(), loaded: math.MaxInt32,
		awaited: roaring.New(), arrived: roaring.New(), queried: roaring.New(),
		ranges: newRangeWriter(t), examples: map[string][]string{}, unjudged: map[uint32]driver.Place{}, answered: map[int32]*roaring.Bitmap{},
	}
}

// begin ends the warm-up, whose stragglers are ignored from now on.
func (l *tracker) begin(first int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.first, l.began, l.unjudged = first, l.t.Now(), map[uint32]driver.Place{}
	l.awaited, l.arrived, l.queried, l.acked, l.unmatched, l.examples = roaring.New(), roaring.New(), roaring.New(), 0, 0, map[string][]string{}
	l.timing = newTiming(l.scenario, l.began)
	load := history.Event{T: l.began, Type: history.Load, Topic: l.input, ID: first, Value: l.pace.Rate, Settings: l.pace.Idle.Settings()}
	switch s := l.scenario; {
	case s.Load.URL != "":
		load.Name = "http"
	case s.Load.Direct():
		load.Name = "command"
	case s.Ordered() && s.Streams():
		load.Count, load.Key = l.records.Turns(), new(l.scrub(s.Load.Key))
	}
	l.t.Record(load)
	if !l.scenario.FollowsIDs() {
		l.t.Mark(fates.NoIDsMark)
	}
}

// end ends the load, before the id last.
func (l *tracker) end(last int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = last
}

// due needs no lock: what it reads is set before any record of the load is sent.
func (l *tracker) due(id int64) time.Duration { return l.began + l.pace.Due(id-l.first) }

// sending comes before the record below end is sent, so that its arrival is not taken for unmatched.
func (l *tracker) sending(end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent = end
}

func (l *tracker) warming() bool { return l.first == math.MaxInt64 }

// sendEnded takes a send's topic, place, status and error.
func (l *tracker) sendEnded(r scenario.Record, send history.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || r.ID < l.first && !l.warming() {
		return
	}
	id, acked := uint32(r.ID), send.Status == history.Acked
	awaited := acked && !r.Exempt && l.scenario.FollowsIDs()
	if awaited && (l.warming() || r.ID >= l.last) {
		l.unjudged[id] = driver.Place{Topic: send.Topic, Partition: send.Partition}
	}
	switch {
	case r.ID >= l.last:
		return
	case !acked:
		l.addExample(fates.OfSend[send.Status], "%s", send.Error)
	case awaited:
		l.awaited.Add(id)
	}
	if acked {
		l.acked++
	}
	if l.warming() {
		if acked && r.Input == 0 && !l.scenario.Load.Direct() {
			l.loaded = min(l.loaded, send.Partition)
		}
		return
	}
	if awaited && l.scenario.Load.Direct() {
		l.answered[send.Partition] = cmp.Or(l.answered[send.Partition], roaring.New())
		l.answered[send.Partition].Add(id)
	}
	due, now := l.due(r.ID), l.t.Now()
	// The error is left out, as one event stands for many sends. The examples have some.
	l.ranges.add(history.Event{
		T: now, Start: due, Type: history.Send, Actor: string(faults.Load), ID: r.ID, Topic: send.Topic, Partition: send.Partition, Offset: send.Offset, Status: send.Status,
	})
	if r.Exempt {
		l.ranges.add(history.Event{T: now, Type: history.Exempt, ID: r.ID, Offset: -1})
	}
	l.timing.send(l.records.Turn(r.ID), due, now, acked)
	if acked {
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
	case l.warming() || s.id >= l.last:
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

// countOutput counts a record in which no id is looked for.
func (l *tracker) countOutput() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outputs++
}

func (l *tracker) recordArrival(s arrival, now time.Duration) {
	e := history.Event{T: now, Type: history.Read, Name: s.pass, Topic: s.topic, Partition: s.partition, Offset: s.offset, ID: s.id, ReadCommitted: true}
	switch {
	case s.topic == "":
		e = history.Event{T: now, Type: history.Row, Name: "output", Offset: -1, ID: s.id}
	case !l.scenario.Ordered():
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

// addExample needs the lock.
func (l *tracker) addExample(count, format string, args ...any) {
	if len(l.examples[count]) == mostExamples {
		return
	}
	text := l.scrub(fmt.Sprintf(format, args...))
	l.examples[count] = append(l.examples[count], text)
	if !l.warming() {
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
