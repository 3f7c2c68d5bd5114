package worker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// tally is what a worker has reported so far.
type tally struct {
	mu sync.Mutex
	// owners has the member that owns each partition, whose topic is named by its label.
	owners map[driver.Place]string
	events map[history.Type]int
}

func (y *tally) note(e history.Event) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.events == nil {
		y.owners, y.events = map[driver.Place]string{}, map[history.Type]int{}
	}
	y.events[e.Type]++
	for _, partition := range e.Partitions {
		place := driver.Place{Topic: e.Topic, Partition: partition}
		if e.Type == history.Assign {
			y.owners[place] = e.Actor
		} else if y.owners[place] == e.Actor {
			delete(y.owners, place)
		}
	}
}

func (y *tally) count(kind history.Type) int {
	y.mu.Lock()
	defer y.mu.Unlock()
	return y.events[kind]
}

// owned is the worker's partitions, and how many of its members have any.
func (w *Worker) owned() (places []driver.Place, owners int) {
	w.tally.mu.Lock()
	defer w.tally.mu.Unlock()
	return slices.Collect(maps.Keys(w.tally.owners)), len(slices.Compact(slices.Sorted(maps.Values(w.tally.owners))))
}

// Partitions is what the worker last said that it owns of the group's first topic, in order.
func (w *Worker) Partitions() []int32 {
	places, _ := w.owned()
	var partitions []int32
	for _, place := range places {
		if place.Topic == w.group.topics[0].Label() {
			partitions = append(partitions, place.Partition)
		}
	}
	slices.Sort(partitions)
	return partitions
}

// Reported holds once the worker has reported n events of a type.
func (w *Worker) Reported(n int, kind history.Type) lab.Condition {
	return func(context.Context) error { return reported(w.name, n, kind, w) }
}

func reported(who string, n int, kind history.Type, workers ...*Worker) error {
	seen := 0
	for _, w := range workers {
		seen += w.tally.count(kind)
	}
	if seen < n {
		return fmt.Errorf("%s has reported %d of %d %s events", who, seen, n, kind)
	}
	return nil
}

// Holding holds once the worker has reached its HoldAfter, or its handler has called Hold.
func (w *Worker) Holding(ctx context.Context) error { return w.Reported(1, history.Hold)(ctx) }

// Processed holds once the worker has processed n records.
func (w *Worker) Processed(n int) lab.Condition { return w.Reported(n, history.Process) }

// Owns holds while the worker says that it has n partitions.
func (w *Worker) Owns(n int) lab.Condition {
	return func(context.Context) error {
		if places, _ := w.owned(); len(places) != n {
			return fmt.Errorf("%s has %d partitions, not %d", w.name, len(places), n)
		}
		return nil
	}
}

// Reported holds once the group's workers, dead or alive, have reported n events of a type between them.
func (g *Group) Reported(n int, kind history.Type) lab.Condition {
	return func(context.Context) error { return reported(g.label, n, kind, g.workers...) }
}

// Processed holds once the group's workers have processed n records between them.
func (g *Group) Processed(n int) lab.Condition { return g.Reported(n, history.Process) }
