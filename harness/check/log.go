package check

import (
	"fmt"
	"reflect"
	"slices"

	"kafkalab/harness/history"
)

// Contents is what one pass of topic.Read found, beside what had been sent by then.
type Contents struct {
	// Records stand as they were read: partition by partition, in offset order.
	Records []history.Event
	// Complete means that every partition of the topics in the pass was read to its high watermark.
	// Without it, a missing record proves nothing.
	Complete bool

	sends []history.Event
	found map[record][]int // Indexes into Records.
	// restUnread takes what an incomplete pass lacks to be in the log. See judgeWithGaps.
	restUnread bool
}

// Log gathers the pass with that name. One that is not complete makes the attempt inconclusive.
func Log(e *Evidence, pass string) *Contents {
	c := &Contents{found: map[record][]int{}}
	partitions, ended := map[string]int64{}, map[string]int64{}
	var sends []history.Event
	for event := range e.Events(history.Topic, history.Send, history.Read, history.ReadEnd) {
		switch {
		case event.Type == history.Topic:
			if ended[event.Topic] == 0 {
				partitions[event.Topic] = event.Count
			}
		case event.Type == history.Send:
			sends = append(sends, event)
		case event.Name != pass:
		case event.Type == history.Read:
			ended[event.Topic] += 0 // A topic that was begun must be ended.
			c.Records = slices.AppendSeq(c.Records, singly(slices.Values([]history.Event{event})))
		default:
			ended[event.Topic]++
			c.sends = sends
		}
	}
	c.Complete = len(ended) > 0
	for topic, n := range ended {
		c.Complete = c.Complete && partitions[topic] == n
	}
	c.restUnread = !c.Complete && e.lacks(fmt.Sprintf("the read %q", pass), "the whole log", "that it did not reach the end")
	c.sends = slices.DeleteFunc(c.sends, func(send history.Event) bool { return ended[send.Topic] == 0 })
	c.numberTombstones()
	for i, r := range c.Records {
		c.found[recordOf(r)] = append(c.found[recordOf(r)], i)
	}
	return c
}

// numberTombstones gives each tombstone the number of the send that was
// acknowledged at its offset. It has no value to carry one.
func (c *Contents) numberTombstones() {
	type position struct {
		partition
		offset int64
	}
	numbers := map[position]int64{}
	for _, send := range c.sends {
		if send.Tombstone && send.Status == history.Acked {
			numbers[position{partitionOf(send), send.Offset}] = send.ID
		}
	}
	for i, r := range c.Records {
		if id, ok := numbers[position{partitionOf(r), r.Offset}]; ok && r.Tombstone {
			c.Records[i].ID = id
		}
	}
}

// Lost is the acknowledged records that the log does not have.
func (c *Contents) Lost() Numbers {
	return c.sent(func(send history.Event, copies []int) bool {
		return send.Status == history.Acked && len(copies) == 0 && !c.restUnread
	})
}

// Duplicated is the records that the log has more than once.
func (c *Contents) Duplicated() Numbers {
	return c.sent(func(_ history.Event, copies []int) bool { return len(copies) > 1 })
}

// Present is the records in the log whose send ended with that status.
func (c *Contents) Present(status history.Status) Numbers {
	return c.sent(func(send history.Event, copies []int) bool { return send.Status == status && len(copies) > 0 })
}

// Misplaced is the records that the log has, but not where they were acknowledged.
func (c *Contents) Misplaced() Numbers {
	return c.sent(func(send history.Event, copies []int) bool {
		inPlace := func(i int) bool {
			return c.Records[i].Partition == send.Partition && c.Records[i].Offset == send.Offset
		}
		return send.Status == history.Acked && send.Offset >= 0 && len(copies) > 0 && !slices.ContainsFunc(copies, inPlace)
	})
}

// Rekeyed is the records that the log has under another key than they were sent with. No key differs from an empty one.
func (c *Contents) Rekeyed() Numbers {
	return c.sent(func(send history.Event, copies []int) bool {
		return slices.ContainsFunc(copies, func(i int) bool { return !reflect.DeepEqual(c.Records[i].Key, send.Key) })
	})
}

func (c *Contents) sent(keep func(send history.Event, copies []int) bool) Numbers {
	var ids Numbers
	for send := range singly(slices.Values(c.sends)) {
		if keep(send, c.found[recordOf(send)]) {
			ids = append(ids, send.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids) // A relay may send a record again.
}

// Reordered describes each record that stands in its partition behind a later
// record with the same key. A second copy is a duplicate, not a reordering.
func (c *Contents) Reordered() []string {
	type sequence struct {
		partition
		key string
	}
	var anomalies []string
	newest := map[sequence]history.Event{}
	for i, r := range c.Records {
		if r.Key == nil || r.ID < 0 || c.found[recordOf(r)][0] != i {
			continue
		}
		at := sequence{partitionOf(r), *r.Key}
		if ahead, ok := newest[at]; ok && ahead.ID > r.ID {
			anomalies = append(anomalies, fmt.Sprintf("key %q in partition %d: record %d at offset %d stands behind record %d at offset %d",
				*r.Key, r.Partition, r.ID, r.Offset, ahead.ID, ahead.Offset))
			continue
		}
		newest[at] = r
	}
	return anomalies
}

// InSendOrder says whether the whole pass met the records in the order of their sends.
func (c *Contents) InSendOrder() bool {
	return slices.IsSortedFunc(c.Records, func(a, b history.Event) int { return int(a.ID - b.ID) })
}

// Numbers is the records' numbers, in the order of the log.
func (c *Contents) Numbers() []int64 {
	numbers := []int64{}
	for _, r := range c.Records {
		numbers = append(numbers, r.ID)
	}
	return numbers
}
