package check

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"kafkalab/harness/history"
)

// record identifies a record, wherever and however often it was stored.
type record struct {
	topic string
	id    int64
}

// partition identifies one partition of one topic.
type partition struct {
	topic  string
	number int32
}

func recordOf(e history.Event) record       { return record{e.Topic, e.ID} }
func partitionOf(e history.Event) partition { return partition{e.Topic, e.Partition} }

// singly yields events one record at a time, unfolding those that stand for a range.
func singly(events iter.Seq[history.Event]) iter.Seq[history.Event] {
	return func(yield func(history.Event) bool) {
		for e := range events {
			one := e
			one.Count, one.Strides = 0, nil
			for one.ID, one.Offset = range e.Positions() {
				if !yield(one) {
					return
				}
			}
		}
	}
}

// Numbers is a set of record numbers or offsets.
type Numbers []int64

// String folds consecutive numbers: "30-34, 40". It gives "none" for no
// numbers, and only the first ten runs of many.
func (n Numbers) String() string {
	const mostRuns = 10
	if len(n) == 0 {
		return "none"
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(n)))
	var runs []string
	for first := 0; first < len(sorted); {
		if len(runs) == mostRuns {
			runs = append(runs, fmt.Sprintf("and %d more", len(sorted)-first))
			break
		}
		last := first
		for last+1 < len(sorted) && sorted[last+1] == sorted[last]+1 {
			last++
		}
		run := fmt.Sprint(sorted[first])
		if last > first {
			run = fmt.Sprintf("%d-%d", sorted[first], sorted[last])
		}
		runs = append(runs, run)
		first = last + 1
	}
	return strings.Join(runs, ", ")
}

// MarshalText makes a fact of the folded form.
func (n Numbers) MarshalText() ([]byte, error) { return []byte(n.String()), nil }
