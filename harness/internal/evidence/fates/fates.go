// Package fates works out, from a scenario's history alone, what became of each
// record. The judge and the report both read it.
package fates

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// What a scenario may expect, as run.json names it.
const (
	Lost       = "lost"
	Duplicated = "duplicated"
	Reordered  = "reordered"
	Failed     = "failed"
	Unknown    = "unknown"
	Unmatched  = "unmatched"
	Crashed    = "crashed"
	// LostCommits counts the times that a partition's committed offset was behind one that had been acknowledged.
	LostCommits = "lost_commits"
	// WrongTotals counts the keys whose last output is not the count or the sum of their input.
	WrongTotals = "wrong_totals"

	LongestOutage = "longest_outage"
	PublishP99    = Publish + "_p99"
	EndToEndP99   = EndToEnd + "_p99"
)

// The names of the counts, and of the durations.
var (
	Counts    = []string{Lost, Duplicated, Reordered, Failed, Unknown, Unmatched, Crashed, LostCommits, WrongTotals}
	Durations = []string{LongestOutage, PublishP99, EndToEndP99}
)

// The two latencies run from when a record was due: to its acknowledgement, and to its first arrival.
const (
	Publish  = "publish"
	EndToEnd = "e2e"
)

// The counts of the records that went well.
const (
	Acked   = "acked"
	Arrived = "arrived"
	// Exempt is those that are not meant to come out.
	Exempt = "exempt"
)

// FinalPass reads the input again, if records are missing or there is no app. Every other read or row is an arrival.
const FinalPass = "final"

// OfSend is the count that a send belongs to, by its status.
var OfSend = map[history.Status]string{history.Acked: Acked, history.Rejected: Failed, history.Unknown: Unknown}

// The marks in a scenario's history.
const (
	// DrainedMark ends the wait for the readers, unless a history.Unproven does.
	DrainedMark = "drained"
	// LogReadMark says that FinalPass was of the whole log, and that the log is what is tested. A record that it lacks is lost, even if it had arrived.
	LogReadMark = "log read"
	// NoIDsMark says that no ids are looked for in the app's output. A record is then lost only if the input lacks it.
	NoIDsMark = "no ids"
	// LostCommitMark is one of LostCommits.
	LostCommitMark = "commit went back"
	// CrashMark is an instance of the app exiting by itself.
	CrashMark = "crashed"
)

// The measures in a scenario's history.
const (
	// OutageMeasure is the longest that a key's records waited with none acknowledged, or with none arriving.
	OutageMeasure = "outage_seconds"
	// UnmatchedMeasure is the whole count.
	UnmatchedMeasure = "unmatched_records"
	// LimitPrefix starts the name of each expectation.
	LimitPrefix = "expect."
)

// Tally is the outcome of a scenario's load. Its memory grows with the anomalies, and not with the records.
type Tally struct {
	// Began is when the load began, and zero if it never did.
	Began time.Duration
	load  history.Event
	pace  Pace
	// NoIDs is as NoIDsMark says.
	NoIDs bool
	// newest is the highest id so far of each sequence, and stored the ids that FinalPass found.
	newest  map[sequence]int64
	stored  *roaring.Bitmap
	logRead bool

	// Records has the ids behind each count but Unmatched, Crashed, LostCommits and WrongTotals.
	Records map[string]*roaring.Bitmap
	// Counts has each of Counts, and Acked, Arrived and Exempt. Duplicated counts the copies beyond a record's first.
	Counts   map[string]int
	Examples map[string][]string
	// LostByKafka is the lost records that the input topic does not have either.
	// ReadAndLost is those of them that had arrived.
	LostByKafka, ReadAndLost int
	// Drained says that the run got as far as the wait for the readers. Unproven is why that wait proves no loss.
	Drained  bool
	Unproven string

	Outage  time.Duration
	Faults  []Fault
	Limits  []history.Event
	Caveats []string
	// Keys counts the totals that were judged, and Short those of WrongTotals that are too low.
	Keys, Short int
	Causes      []history.Event
}

// sequence is the records that must arrive in order: those of one key, in one partition.
type sequence struct {
	key       int64
	topic     string
	partition int32
}

// Count goes through a history once.
func Count(e *check.Evidence) *Tally {
	y := &Tally{
		Records: map[string]*roaring.Bitmap{}, Counts: map[string]int{}, Examples: map[string][]string{},
		newest: map[sequence]int64{}, stored: roaring.New(),
	}
	for _, name := range []string{Acked, Failed, Unknown, Arrived, Exempt, Duplicated, Reordered} {
		y.Records[name] = roaring.New()
	}
	for event := range e.Events() {
		y.add(event)
	}
	awaited := roaring.AndNot(y.Records[Acked], y.Records[Exempt])
	y.Records[Lost] = roaring.AndNot(awaited, y.Records[Arrived])
	if y.NoIDs {
		y.Records[Lost].Clear()
	}
	if y.logRead {
		gone := roaring.AndNot(awaited, y.stored)
		y.ReadAndLost = int(gone.AndCardinality(y.Records[Arrived]))
		y.Records[Lost].Or(gone)
	}
	for name, ids := range y.Records {
		if name != Duplicated {
			y.Counts[name] = int(ids.GetCardinality())
		}
	}
	if !y.Direct() {
		y.LostByKafka = y.Counts[Lost] - int(y.Records[Lost].AndCardinality(y.stored))
	}
	return y
}

func (y *Tally) add(e history.Event) {
	switch e.Type {
	case history.Load:
		y.Began, y.load, y.pace = e.T, e, Pace{e.Value, idleIn(e.Settings)}
	case history.Exempt:
		eachID(e, y.Records[Exempt].Add)
	case history.Total:
		y.addTotal(e)
	case history.Cause:
		y.Causes = append(y.Causes, e)
	case history.Send:
		if ids := y.Records[OfSend[e.Status]]; ids != nil {
			eachID(e, ids.Add)
		}
	case history.Read, history.Row:
		if e.Name == FinalPass {
			eachID(e, y.stored.Add)
		} else {
			y.addArrivals(e)
		}
	case history.Fate:
		eachID(e, y.Records[Reordered].Add)
	case history.Unproven:
		y.Drained, y.Unproven = true, e.Text
	case history.Example:
		y.Examples[e.Name] = append(y.Examples[e.Name], e.Text)
	case history.Caveat:
		y.Caveats = append(y.Caveats, e.Text)
	case history.Exit:
		y.Caveats = append(y.Caveats, fmt.Sprintf("%s %s, %.1f s into the load.", e.Actor, e.Text, (e.T-y.Began).Seconds()))
	case history.Scheduled:
		y.addFault(e)
	case history.Mark:
		y.addMark(e)
	case history.Measure:
		y.addMeasure(e)
	}
}

// IsRange says whether an event is about a scenario's records, as nearly all of a long history is.
func IsRange(e history.Event) bool {
	return slices.Contains([]history.Type{history.Send, history.Read, history.ReadEnd, history.Row, history.Fate, history.Exempt, history.Total}, e.Type)
}

// eachID stops at an id or a count that no load can have, as in a damaged history.
func eachID(e history.Event, visit func(uint32)) {
	for id := range e.Positions() {
		if id < 0 || id >= roaring.MaxUint32 || e.Count > roaring.MaxUint32 {
			return
		}
		visit(uint32(id))
	}
}

// addArrivals holds only first arrivals to their order: a second copy is a duplicate.
func (y *Tally) addArrivals(e history.Event) {
	// The order in which the lab reads two partitions of an app's output proves nothing. On the input, it is the consumer.
	if e.Topic == y.load.Topic {
		e.Partition = 0
	}
	arrived := y.Records[Arrived]
	eachID(e, func(id uint32) {
		if !arrived.CheckedAdd(id) {
			y.Counts[Duplicated]++
			y.Records[Duplicated].Add(id)
		} else if y.load.Count > 0 && y.load.Key != nil {
			y.checkOrder(int64(id), sequence{int64(id) % y.load.Count, e.Topic, e.Partition})
		}
	})
}

func (y *Tally) checkOrder(id int64, of sequence) {
	ahead := y.newest[of]
	if ahead <= id {
		y.newest[of] = id
		return
	}
	y.Records[Reordered].Add(uint32(id))
	if y.Examples[Reordered] == nil {
		key := strings.ReplaceAll(*y.load.Key, "{n}", fmt.Sprint(of.key))
		y.Examples[Reordered] = []string{fmt.Sprintf("record %d of the key %q came behind record %d", id, key, ahead)}
	}
}

func (y *Tally) addMark(e history.Event) {
	switch e.Name {
	case DrainedMark:
		y.Drained = true
	case LogReadMark:
		y.logRead = true
	case NoIDsMark:
		y.NoIDs = true
	case LostCommitMark:
		y.Counts[LostCommits]++
	case CrashMark:
		y.Counts[Crashed]++
	}
}

func (y *Tally) addMeasure(e history.Event) {
	switch {
	case e.Name == OutageMeasure:
		y.Outage = max(y.Outage, Seconds(e.Value))
	case e.Name == UnmatchedMeasure:
		y.Counts[Unmatched] = int(e.Value)
	case strings.HasPrefix(e.Name, LimitPrefix):
		e.Name = strings.TrimPrefix(e.Name, LimitPrefix)
		y.Limits = append(y.Limits, e)
	default:
		y.addLatency(e)
	}
}

// proven says whether the records that did not arrive are lost. An output that is
// matched wrongly would look like the loss of all of them.
func (y *Tally) proven() bool {
	return y.Drained && y.Unproven == "" && (y.Counts[Arrived] > 0 || y.NoIDs)
}

// Lag is what Lost is called unless it is proven.
const Lag = "lag"

// Word is what to call a count.
func (y *Tally) Word(count string) string {
	if count == Lost && !y.proven() {
		return Lag
	}
	return count
}

// Due is when a record fell due, on the history's clock.
func (y *Tally) Due(id int64) time.Duration { return y.Began + y.pace.Due(id-y.load.ID) }

// Direct says whether the load went to the app itself, and not to a topic.
func (y *Tally) Direct() bool { return y.load.Name != "" }

// HasOffsets is false for a history of the first release.
func (y *Tally) HasOffsets() bool { return y.load.Topic != "" }

// Seconds turns a measure into a duration.
func Seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
