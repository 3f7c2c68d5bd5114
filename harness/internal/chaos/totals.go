package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"kafkalab/harness/internal/kafka/driver"

	"github.com/RoaringBitmap/roaring/v2"
)

// totals is how far the warm-up, or after it the load, has come.
type totals struct{ acked, arrived, missing, unmatched, copies, outputs int }

func (l *tracker) totals() totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	through := l.through()
	return totals{l.acked, int(through.GetCardinality()), int(l.awaited.GetCardinality() - l.awaited.AndCardinality(through)), l.unmatched, l.copies, l.outputs}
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

// restate takes a command's whole answer. Only the last one goes into the history.
func (l *tracker) restate(ids *roaring.Bitmap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.warming() {
		ids.RemoveRange(0, uint64(l.first))
	}
	ids.RemoveRange(uint64(l.sent), roaring.MaxRange)
	l.queried = ids
}

// firstExample is of the first of some counts that has one.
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

// everyPartitionArrived is about the records that are not judged. With a load that goes to the app, it takes every instance in place of the partitions.
func (l *tracker) everyPartitionArrived() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	arrived, through, noun := l.through(), map[driver.Place]bool{}, "partition"
	for n := 1; l.scenario.Load.Direct() && n <= l.scenario.App.Instances; n++ {
		through[driver.Place{Topic: l.input, Partition: int32(n)}], noun = false, "instance"
	}
	for id, place := range l.unjudged {
		through[place] = through[place] || arrived.Contains(id)
	}
	if arrived.IsEmpty() || len(through) == 0 {
		return errNothingArrived
	}
	for _, place := range slices.SortedFunc(maps.Keys(through), func(a, b driver.Place) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	}) {
		if !through[place] && place.Topic == l.input {
			return fmt.Errorf("no record has come through from %s %d", noun, place.Partition)
		} else if !through[place] {
			return fmt.Errorf("no record has come through from partition %d of one of the other inputs", place.Partition)
		}
	}
	return nil
}

// loadedPartition is the first if the warm-up sent the input nothing.
func (l *tracker) loadedPartition() int32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded == math.MaxInt32 {
		return 0
	}
	return l.loaded
}
