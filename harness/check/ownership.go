package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalab/harness/history"
)

// Tenure is a time for which one consumer believed that it owned one partition.
type Tenure struct {
	Group, Topic, Actor string
	Partition           int32
	// To is Forever if the history ends first.
	From, To time.Duration
	// Evicted means that the group moved on without the consumer, at some
	// unknown time before To.
	Evicted bool

	// diedPaused means that it was killed while paused, and so could not report an eviction.
	paused, diedPaused bool
	// lostClosing means that it reported the loss while leaving the group.
	lostClosing bool
}

// Forever ends a tenure that never ended.
const Forever = time.Duration(math.MaxInt64)

// Tenures is who owned what, ordered by From.
type Tenures []Tenure

// Ownership rebuilds the tenures from the consumers' own reports. A consumer
// reports an assignment after it has it and a revocation before it lets go, so
// a tenure is never longer than the truth.
func Ownership(e *Evidence) Tenures { return tenuresOf(slices.Collect(e.Events(ownershipEvents...))) }

var ownershipEvents = []history.Type{history.Assign, history.Revoke, history.Lose, history.Fault}

func tenuresOf(events []history.Event) Tenures {
	slices.SortStableFunc(events, func(a, b history.Event) int { return cmp.Compare(a.T, b.T) })

	var tenures Tenures
	open := map[string][]int{} // Indexes into tenures, by actor.
	for _, event := range events {
		if event.Type == history.Assign {
			for _, p := range event.Partitions {
				open[event.Actor] = append(open[event.Actor], len(tenures))
				tenures = append(tenures, Tenure{Group: event.Group, Topic: event.Topic, Actor: event.Actor, Partition: p, From: event.T, To: Forever})
			}
			continue
		}
		open[event.Actor] = slices.DeleteFunc(open[event.Actor], func(i int) bool { return tenures[i].endAt(event) })
	}
	for i, t := range tenures {
		if t.lostClosing {
			tenures[i].Evicted = !tenures.leftInRebalance(i)
		}
	}
	return tenures
}

// leftInRebalance explains a loss without an eviction. A Java consumer that closes during a rebalance calls its
// partitions lost. That takes another member, and none may have got the partition before the loss.
func (ts Tenures) leftInRebalance(i int) bool {
	t := ts[i]
	isPeer := func(other Tenure) bool { return other.Group == t.Group && other.Actor != t.Actor }
	tookOver := func(later Tenure) bool { return isPeer(later) && t.samePartition(later) && later.From < t.To }
	return slices.ContainsFunc(ts, isPeer) && !slices.ContainsFunc(ts[i+1:], tookOver)
}

func (t *Tenure) samePartition(other Tenure) bool {
	return other.Group == t.Group && other.Topic == t.Topic && other.Partition == t.Partition
}

func (t *Tenure) covers(moment time.Duration) bool { return t.From <= moment && moment < t.To }

// endAt ends the tenure if an event of its actor does so.
func (t *Tenure) endAt(event history.Event) bool {
	switch {
	case event.Type == history.Fault && event.Name == "kill":
		t.To, t.diedPaused = max(event.Start, t.From), t.paused
	case event.Type == history.Fault && (event.Name == "pause" || event.Name == "resume"):
		t.paused = event.Name == "pause"
		return false
	case event.Group == t.Group && event.Topic == t.Topic && slices.Contains(event.Partitions, t.Partition):
		t.To, t.Evicted = event.T, event.Type == history.Lose
		t.lostClosing = t.Evicted && event.Name == "closing"
	default:
		return false
	}
	return true
}

// TwoOwners describes each time that two members of a group held one
// partition. An evicted member is left out: Kafka cannot stop it from
// believing, only from committing.
func (ts Tenures) TwoOwners() []string {
	type place struct {
		group string
		partition
	}
	var overlaps []string
	latest := map[place]Tenure{}
	for _, t := range ts {
		if t.Evicted || t.diedPaused {
			continue
		}
		at := place{t.Group, partition{t.Topic, t.Partition}}
		before, held := latest[at]
		if held && before.Actor != t.Actor && t.From < before.To {
			overlaps = append(overlaps, fmt.Sprintf("%s got partition %d at %v, while %s still had it", t.Actor, t.Partition, round(t.From), before.Actor))
		}
		if !held || t.To > before.To {
			latest[at] = t
		}
	}
	return overlaps
}

// At is the partitions that each consumer owned at a moment, in order.
func (ts Tenures) At(moment time.Duration) map[string][]int32 {
	owned := map[string][]int32{}
	for _, t := range ts {
		if t.covers(moment) {
			owned[t.Actor] = append(owned[t.Actor], t.Partition)
		}
	}
	for _, partitions := range owned {
		slices.Sort(partitions)
	}
	return owned
}

// Interrupted is the partitions whose owner gave them up between two moments.
func (ts Tenures) Interrupted(from, to time.Duration) []int32 {
	var partitions []int32
	for _, t := range ts {
		if from <= t.To && t.To <= to {
			partitions = append(partitions, t.Partition)
		}
	}
	slices.Sort(partitions)
	return slices.Compact(partitions)
}

// LongestUnowned is the longest that any partition went without an owner, of
// the gaps that began between two moments. One that never ended lasts Forever.
func (ts Tenures) LongestUnowned(from, to time.Duration) time.Duration {
	var longest time.Duration
	for i, t := range ts {
		if t.To < from || t.To > to {
			continue
		}
		next := slices.IndexFunc(ts[i+1:], t.samePartition)
		if next < 0 {
			return Forever
		}
		longest = max(longest, ts[i+1+next].From-t.To)
	}
	return longest
}

// Evictions is how many tenures ended with their consumer thrown out.
func (ts Tenures) Evictions() int {
	n := 0
	for _, t := range ts {
		if t.Evicted {
			n++
		}
	}
	return n
}

// Moved is how many partitions had one owner at a moment, and another at a later one.
func (ts Tenures) Moved(from, to time.Duration) int {
	owners := func(moment time.Duration) map[partition]string {
		owner := map[partition]string{}
		for _, t := range ts {
			if t.covers(moment) {
				owner[partition{t.Topic, t.Partition}] = t.Actor
			}
		}
		return owner
	}
	moved, after := 0, owners(to)
	for p, before := range owners(from) {
		if owner, owned := after[p]; owned && owner != before {
			moved++
		}
	}
	return moved
}
