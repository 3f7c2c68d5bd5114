package topic

import (
	"context"
	"fmt"

	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/lab"
)

// eachPartition holds when something does for every partition.
func (topic *Topic) eachPartition(holds func(context.Context, admin.Partition) error) lab.Condition {
	return func(ctx context.Context) error {
		partitions, err := topic.admin.Partitions(ctx, topic.name)
		for _, p := range partitions {
			if err := holds(ctx, p); err != nil {
				return fmt.Errorf("partition %d: %w", p.Number, err)
			}
		}
		return err
	}
}

// unreadable is the offsets at a partition's end that consumers do not get yet.
type unreadable struct{ from, to int64 }

func (u unreadable) Error() string {
	return fmt.Sprintf("it ends at %d, and can be read up to %d", u.to, u.from)
}

// replicated holds when consumers can read each partition to its end: under read_committed, if that is asked for.
func (topic *Topic) replicated(committed bool) lab.Condition {
	return topic.eachPartition(func(ctx context.Context, p admin.Partition) error {
		end, err := topic.admin.End(ctx, p)
		if err != nil {
			return err
		}
		p.Committed = committed
		readable, err := topic.admin.HighWatermark(ctx, p)
		if err == nil && readable < end {
			err = unreadable{readable, end}
		}
		return err
	})
}

// Settled holds when the topic is replicated to its end, and has no open transaction.
func (topic *Topic) Settled(ctx context.Context) error { return topic.replicated(true)(ctx) }

// Stored holds when each partition's leader has that many records, replicated or not.
func (topic *Topic) Stored(records int64) lab.Condition {
	return topic.eachPartition(func(ctx context.Context, p admin.Partition) error {
		end, err := topic.admin.End(ctx, p)
		if err == nil && end < records {
			err = fmt.Errorf("its leader has %d of %d records", end, records)
		}
		return err
	})
}

// DeletedUpTo holds when each partition starts at that offset or later.
func (topic *Topic) DeletedUpTo(offset int64) lab.Condition {
	return topic.eachPartition(func(ctx context.Context, p admin.Partition) error {
		start, err := topic.admin.Start(ctx, p)
		if err == nil && start < offset {
			err = fmt.Errorf("it starts at %d", start)
		}
		return err
	})
}

// Compacted holds when no key has more than one record.
func (topic *Topic) Compacted(ctx context.Context) error {
	copies, err := topic.copies(ctx)
	for key, n := range copies {
		if n > 1 {
			return fmt.Errorf("the log has %d records for the key %q", n, key)
		}
	}
	return err
}

// Lacks holds when a key has no record, not even a tombstone.
func (topic *Topic) Lacks(key string) lab.Condition {
	return func(ctx context.Context) error {
		copies, err := topic.copies(ctx)
		if copies[key] > 0 {
			return fmt.Errorf("the log has %d records for the key %q", copies[key], key)
		}
		return err
	}
}

func (topic *Topic) copies(ctx context.Context) (map[string]int, error) {
	events, err := topic.scan(ctx, false)
	copies := map[string]int{}
	for _, e := range events {
		if e.Key != nil {
			copies[*e.Key]++
		}
	}
	return copies, err
}
