package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafkalab/harness/history"
)

// Deliveries is what one consumer group did with the records that were sent.
// With several groups in a history, narrow the evidence with Evidence.Group.
type Deliveries struct {
	fates       map[record]*fate
	byActor     map[string]int
	firstOffset map[string]int64
}

type fate struct {
	acked     bool
	partition int32
	due       time.Duration
	processed int
	// first is when the record was first processed.
	first time.Duration
}

// Delivery follows each record from its send to the consumers that processed it.
func Delivery(e *Evidence) *Deliveries {
	d := &Deliveries{fates: map[record]*fate{}, byActor: map[string]int{}, firstOffset: map[string]int64{}}
	for event := range singly(e.Events(history.Send, history.Process)) {
		f := d.fates[recordOf(event)]
		if f == nil {
			f = &fate{}
			d.fates[recordOf(event)] = f
		}
		if event.Type == history.Send {
			// A later send that fails does not take back an acknowledgement.
			if acked := event.Status == history.Acked; acked || !f.acked {
				f.acked, f.partition, f.due = acked, event.Partition, event.Start
			}
			continue
		}
		if f.processed == 0 || event.T < f.first {
			f.first = event.T
		}
		f.processed++
		if d.byActor[event.Actor] == 0 {
			d.firstOffset[event.Actor] = event.Offset
		}
		d.byActor[event.Actor]++
	}
	return d
}

// Lost is the acknowledged records that nobody processed.
func (d *Deliveries) Lost() Numbers {
	return d.numbers(func(f *fate) bool { return f.acked && f.processed == 0 })
}

// Duplicated is the records that were processed more than once.
func (d *Deliveries) Duplicated() Numbers {
	return d.numbers(func(f *fate) bool { return f.processed > 1 })
}

// Processed is the records that were processed at least once.
func (d *Deliveries) Processed() Numbers {
	return d.numbers(func(f *fate) bool { return f.processed > 0 })
}

func (d *Deliveries) numbers(keep func(*fate) bool) Numbers {
	var ids Numbers
	for r, f := range d.fates {
		if keep(f) {
			ids = append(ids, r.id)
		}
	}
	slices.Sort(ids)
	return ids
}

// ProcessedBy is how many records a consumer processed, repeats included.
func (d *Deliveries) ProcessedBy(actor string) int { return d.byActor[actor] }

// Busiest is the most records that any one consumer processed, repeats included.
func (d *Deliveries) Busiest() (most int) {
	for _, processed := range d.byActor {
		most = max(most, processed)
	}
	return most
}

// Workers names the consumers that processed anything.
func (d *Deliveries) Workers() []string { return slices.Sorted(maps.Keys(d.byActor)) }

// FirstOffset is where a consumer began, or -1 if it processed nothing.
func (d *Deliveries) FirstOffset(actor string) int64 {
	if offset, ok := d.firstOffset[actor]; ok {
		return offset
	}
	return -1
}

// LastCommit is the last offset that a consumer committed and had confirmed, or -1.
func LastCommit(e *Evidence, actor string) int64 {
	last := int64(-1)
	for commit := range e.Events(history.Commit) {
		if commit.Actor == actor && commit.Error == "" {
			last = commit.Offset
		}
	}
	return last
}

// Commits is how many explicit commits were confirmed, and how many refused.
func Commits(e *Evidence) (confirmed, refused int) {
	for commit := range e.Events(history.Commit) {
		if commit.Error == "" {
			confirmed++
		} else {
			refused++
		}
	}
	return confirmed, refused
}

// Offsets is a group's offsets as worker.Group.RecordCommitted found them, partition by partition.
func Offsets(e *Evidence, name string) []int64 {
	var offsets []int64
	for committed := range e.Events(history.Committed) {
		if committed.Name == name {
			offsets = append(offsets, committed.Offset)
		}
	}
	return offsets
}

// Overtaken is the records that were first processed after a later record with the same key.
func Overtaken(e *Evidence) Numbers {
	events := slices.SortedStableFunc(e.Events(history.Process), func(a, b history.Event) int { return cmp.Compare(a.T, b.T) })
	type sequence struct{ topic, key string }
	var late Numbers
	newest, seen := map[sequence]int64{}, map[record]bool{}
	for _, event := range events {
		if event.Key == nil || seen[recordOf(event)] {
			continue
		}
		seen[recordOf(event)] = true
		at := sequence{event.Topic, *event.Key}
		if event.ID < newest[at] {
			late = append(late, event.ID)
		}
		newest[at] = max(newest[at], event.ID)
	}
	slices.Sort(late)
	return late
}
