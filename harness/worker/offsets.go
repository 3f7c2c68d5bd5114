package worker

import (
	"context"
	"fmt"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// CaughtUp holds when the group has committed the end of every partition.
func (g *Group) CaughtUp(ctx context.Context) error { return g.BehindOn(0)(ctx) }

// BehindOn is CaughtUp but for at most that many partitions of each topic.
func (g *Group) BehindOn(partitions int) lab.Condition {
	return func(ctx context.Context) error {
		for _, from := range g.topics {
			if err := g.caughtUpOn(ctx, from, partitions); err != nil {
				return err
			}
		}
		return nil
	}
}

func (g *Group) caughtUpOn(ctx context.Context, from *topic.Topic, excused int) error {
	committed, err := g.env.Admin.Committed(ctx, g.name, from.Name())
	if err != nil {
		return err
	}
	// Ends only grow, so a group that is behind the old ones costs no more requests.
	if err := behind(committed, g.ends[from], excused); err != nil {
		return err
	}
	partitions, err := g.env.Admin.Partitions(ctx, from.Name())
	if err != nil {
		return err
	}
	ends := make([]int64, len(partitions))
	for i, p := range partitions {
		if ends[i], err = g.env.Admin.HighWatermark(ctx, p); err != nil {
			return err
		}
	}
	g.ends[from] = ends
	return behind(committed, ends, excused)
}

// behind names a partition that is not committed to its end, if more than the excused number are not.
func behind(committed map[int32]int64, ends []int64, excused int) error {
	for partition, end := range ends {
		if at := committed[int32(partition)]; at < end {
			if excused--; excused < 0 {
				return fmt.Errorf("partition %d is committed up to %d of %d", partition, at, end)
			}
		}
	}
	return nil
}

// committed is the group's offsets for its first topic.
func (g *Group) committed(ctx context.Context) (map[int32]int64, error) {
	return g.env.Admin.Committed(ctx, g.name, g.topics[0].Name())
}

// CommittedUpTo holds when the broker has at least that offset for the first topic's first partition.
func (g *Group) CommittedUpTo(offset int64) lab.Condition {
	return func(ctx context.Context) error {
		committed, err := g.committed(ctx)
		if err != nil {
			return err
		}
		return behind(committed, []int64{offset}, 0)
	}
}

// Forgotten holds when the broker has no offset of the group's for its first topic.
func (g *Group) Forgotten(ctx context.Context) error {
	committed, err := g.committed(ctx)
	if len(committed) > 0 {
		return fmt.Errorf("%s has the offsets %v", g.label, committed)
	}
	return err
}

// RecordCommitted asks the broker for the group's offsets, and records them under a name.
func (g *Group) RecordCommitted(name string) {
	for _, from := range g.topics {
		var committed map[int32]int64
		g.t.Reach("the coordinator tells the group's offsets", func(ctx context.Context) (err error) {
			committed, err = g.env.Admin.Settled(ctx, g.name, from.Name())
			return err
		})
		for partition := range int32(from.Partitions()) {
			offset, ok := committed[partition]
			if !ok {
				offset = -1
			}
			g.t.Record(history.Event{Type: history.Committed, Name: name, Group: g.label, Topic: from.Label(), Partition: partition, Offset: offset})
		}
	}
}

// Rewind moves a group that has been stopped to the first record of its first
// topic from a time on. The zero time is the start of the log.
func (g *Group) Rewind(since time.Time) {
	from, offsets := g.topics[0], map[int32]int64{}
	g.t.Reach(g.label+" is rewound", func(ctx context.Context) error {
		partitions, err := g.env.Admin.Partitions(ctx, from.Name())
		if err != nil {
			return err
		}
		for _, p := range partitions {
			offset, err := g.env.Admin.FirstSince(ctx, p, time.UnixMilli(max(since.UnixMilli(), 0)))
			if err != nil {
				return err
			}
			if offset >= 0 {
				offsets[p.Number] = offset
			}
		}
		return g.env.Admin.SetCommitted(ctx, g.name, from.Name(), offsets)
	})
	for partition, offset := range offsets {
		g.t.Record(history.Event{Type: history.Seek, Group: g.label, Topic: from.Label(), Partition: partition, Offset: offset})
	}
}
