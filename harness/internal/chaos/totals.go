package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// totals is how far the warm-up, or after it the load, has come.
type totals struct{ acked, arrived, missing, unmatched, copies int }

func (l *tracker) totals() totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	acked := int(l.acked.GetCardinality())
	return totals{acked, int(l.arrived.GetCardinality()), acked - int(l.acked.AndCardinality(l.arrived)), l.unmatched, l.copies}
}

// missing is the acknowledged records that have not arrived.
func (l *tracker) missing() *roaring.Bitmap {
	l.mu.Lock()
	defer l.mu.Unlock()
	return roaring.AndNot(l.acked, l.arrived)
}

// tailMissing says whether any of the last records is missing, which an app that buffers may still hold.
func (l *tracker) tailMissing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := max(l.scenario.Load.Keys, l.scenario.Topic.Partitions)
	for id := range roaring.Backward(l.acked) {
		if tail--; tail < 0 {
			break
		}
		if !l.arrived.Contains(id) {
			return true
		}
	}
	return false
}

// restate replaces what has arrived with a command's whole answer. Only the last one goes into the history.
func (l *tracker) restate(ids *roaring.Bitmap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.warming() {
		ids.RemoveRange(0, uint64(l.first))
	}
	ids.RemoveRange(uint64(l.sent), roaring.MaxRange)
	l.arrived = ids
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

func (l *tracker) everyPartitionArrived() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	through := map[int32]bool{}
	for id, partition := range l.warmUps {
		through[partition] = through[partition] || l.arrived.Contains(id)
	}
	if l.arrived.IsEmpty() || len(through) == 0 {
		return errNothingArrived
	}
	for _, partition := range slices.Sorted(maps.Keys(through)) {
		if !through[partition] {
			return fmt.Errorf("no record has come through from partition %d", partition)
		}
	}
	return nil
}
