package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/internal/kafka/driver"
)

// totals is how far the warm-up, or after it the load, has come.
type totals struct{ acked, arrived, missing, unmatched, copies, outputs int }

func (l *tracker) totals() totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	through := l.through()
	return totals{
		acked: l.acked, arrived: int(through.GetCardinality()), missing: int(l.awaited.GetCardinality() - l.awaited.AndCardinality(through)),
		unmatched: l.unmatched, copies: l.copies, outputs: l.outputs,
	}
}

// through is all that has come out, in a topic or by the command. It needs the lock.
func (l *tracker) through() *roaring.Bitmap {
	if l.queried.IsEmpty() {
		return l.arrived
	}
	return roaring.Or(l.arrived, l.queried)
}

// missing is the acknowledged records that are meant to come out, and have not.
func (l *tracker) missing() *roaring.Bitmap {
	l.mu.Lock()
	defer l.mu.Unlock()
	return roaring.AndNot(l.awaited, l.through())
}

// missingSince says whether an instance acknowledged a missing record that fell due after a time.
func (l *tracker) missingSince(instance int32, since time.Duration) bool {
	missing := l.missing()
	l.mu.Lock()
	defer l.mu.Unlock()
	missing.And(cmp.Or(l.answered[instance], roaring.New()))
	return !missing.IsEmpty() && l.due(int64(missing.Maximum())) > since
}

// tailMissing says whether any of the last records is missing, which an app that buffers may still hold.
func (l *tracker) tailMissing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail, through := max(l.scenario.Load.Keys, l.scenario.Topic.Partitions), l.through()
	for id := range roaring.Backward(l.awaited) {
		if tail--; tail < 0 {
			break
		}
		if !through.Contains(id) {
			return true
		}
	}
	return false
}

// setQueried takes the output command's whole answer, in place of the one before. It records nothing in the history.
func (l *tracker) setQueried(ids *roaring.Bitmap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.warming() {
		ids.RemoveRange(0, uint64(l.first))
	}
	ids.RemoveRange(uint64(l.sent), roaring.MaxRange)
	l.queried = ids
}

// firstExample comes from the first of the counts that has any.
func (l *tracker) firstExample(counts ...string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, count := range counts {
		if len(l.examples[count]) > 0 {
			return l.examples[count][0]
		}
	}
	return "none"
}

var errNothingArrived = errors.New("no record has come through")

// everyPartitionArrived holds when, of the records that are not judged, one has come out from each partition that got any.
// With a load that goes to the app, one must have come out from each instance.
func (l *tracker) everyPartitionArrived() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	arrived, cameOut, noun := l.through(), map[driver.Place]bool{}, "partition"
	if l.scenario.Load.Direct() {
		noun = "instance"
		for i := range int32(l.scenario.App.Instances) {
			cameOut[driver.Place{Topic: l.input, Partition: i + 1}] = false
		}
	}
	for id, place := range l.unjudged {
		cameOut[place] = cameOut[place] || arrived.Contains(id)
	}
	if arrived.IsEmpty() || len(cameOut) == 0 {
		return errNothingArrived
	}
	for _, place := range slices.SortedFunc(maps.Keys(cameOut), func(a, b driver.Place) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	}) {
		switch {
		case cameOut[place]:
		case place.Topic == l.input:
			return fmt.Errorf("no record has come through from %s %d", noun, place.Partition)
		default:
			return fmt.Errorf("no record has come through from partition %d of one of the other inputs", place.Partition)
		}
	}
	return nil
}

// loadedPartition is the input's lowest partition that got a record in the warm-up, or 0 if none did.
func (l *tracker) loadedPartition() int32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded == math.MaxInt32 {
		return 0
	}
	return l.loaded
}
