package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafkalab/harness/latency"
)

// delivered lists the acknowledged records that were processed, in the order
// of their first deliveries. A repeat says nothing about how long a record waited.
func (d *Deliveries) delivered(partitions []int32) []*fate {
	fates := slices.DeleteFunc(slices.Collect(maps.Values(d.fates)), func(f *fate) bool {
		return !f.acked || f.processed == 0 || len(partitions) > 0 && !slices.Contains(partitions, f.partition)
	})
	slices.SortFunc(fates, func(a, b *fate) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.due, b.due)) })
	return fates
}

// Waits is the time from each record's scheduled send to its first delivery,
// on the given partitions or on all.
func (d *Deliveries) Waits(partitions ...int32) *latency.Histogram {
	waits := latency.New()
	for _, f := range d.delivered(partitions) {
		waits.Record(f.first - f.due)
	}
	return waits
}

// LongestPause is the longest time for which records waited and none was
// finished, on the given partitions or on all. Time with nothing to do is no pause.
func (d *Deliveries) LongestPause(partitions ...int32) time.Duration {
	fates := d.delivered(partitions)
	longest, oldestWaiting := time.Duration(0), Forever
	for i, f := range slices.Backward(fates) {
		oldestWaiting = min(oldestWaiting, f.due)
		since := oldestWaiting
		if i > 0 {
			since = max(since, fates[i-1].first)
		}
		longest = max(longest, f.first-since)
	}
	return longest
}

// Elapsed runs from the first scheduled send to the last first delivery.
func (d *Deliveries) Elapsed() time.Duration {
	fates := d.delivered(nil)
	if len(fates) == 0 {
		return 0
	}
	oldest := slices.MinFunc(fates, func(a, b *fate) int { return cmp.Compare(a.due, b.due) })
	return fates[len(fates)-1].first - oldest.due
}
