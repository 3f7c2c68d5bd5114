package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
)

// Start is the offset of the first record that has not been deleted. A start that is
// too high would make the records before it look lost, so a fetch below it must fail.
func (c *Client) Start(ctx context.Context, p Partition) (int64, error) {
	listed, err := c.offset(ctx, p, earliest, asConsumer)
	if err != nil || listed == 0 {
		return listed, err
	}
	below, err := c.fetchOffsets(ctx, p, max(listed-1, 0))
	start := max(listed, 0)
	if err == nil && below.LogStartOffset >= 0 && (below.LogStartOffset < listed || listed < 0) {
		start = below.LogStartOffset
	}
	if start != listed {
		Note(ctx, defect(kmsg.ListOffsets, "says that partition %d starts at %d, and Fetch reads it from %d", p.Number, listed, start))
	}
	return start, nil
}

// HighWatermark is the offset after the last record that consumers may see.
func (c *Client) HighWatermark(ctx context.Context, p Partition) (int64, error) {
	end, _, err := c.highWatermark(ctx, p)
	return end, err
}

// highWatermark asks ListOffsets, then Fetch, and believes Fetch, which is what consumers
// go by. On one leader the end only grows, so Fetch's must lie between a listed end before it and one after.
func (c *Client) highWatermark(ctx context.Context, p Partition) (end int64, listedRightly bool, err error) {
	before, err := c.ListedHighWatermark(ctx, p)
	if err != nil {
		return -1, false, err
	}
	fetched, err := c.fetchedEnd(ctx, p, max(before, 0))
	switch {
	case errors.Is(err, errUntold) || driver.IsRefusal(err):
		return max(before, 0), true, nil
	case err != nil:
		return -1, false, err
	case fetched == before:
		return fetched, true, nil
	}
	after, err := c.ListedHighWatermark(ctx, p)
	if err != nil || before <= fetched && fetched <= after {
		return fetched, true, err
	}
	what := "partition"
	if p.Committed {
		what = "what is committed of partition"
	}
	if before > fetched {
		// Of two answers that disagree, the lower could make records look lost.
		switch last, err := c.fetchOffsets(ctx, p, before-1); {
		case err == nil && endOfRecords(p, last, before-1) >= before:
			Note(ctx, defect(kmsg.Fetch, "says that %s %d ends at %d, and brings records up to %d", what, p.Number, fetched, before))
			return before, true, nil
		case err != nil && !errors.Is(err, kerr.OffsetOutOfRange) && !errors.Is(err, errUntold):
			return -1, false, err
		}
	}
	Note(ctx, defect(kmsg.ListOffsets, "says that %s %d ends at %d, and Fetch that it ends at %d", what, p.Number, after, fetched))
	return fetched, false, nil
}

// fetchedEnd is the end as fetches from an offset on show it: by what they say, or else by the records that they bring.
func (c *Client) fetchedEnd(ctx context.Context, p Partition, from int64) (int64, error) {
	answer, err := c.fetchOffsets(ctx, p, from)
	if errors.Is(err, kerr.OffsetOutOfRange) {
		if from, err = c.Start(ctx, p); err == nil {
			answer, err = c.fetchOffsets(ctx, p, from)
		}
	}
	if err != nil {
		return -1, err
	}
	said := answer.HighWatermark
	if p.Committed && answer.LastStableOffset >= 0 {
		said = answer.LastStableOffset
	}
	end := said
	for next := endOfRecords(p, answer, from); next > max(end, from); next = endOfRecords(p, answer, end) {
		Note(ctx, defect(kmsg.Fetch, "says that partition %d can be read up to %d, and brings records up to %d", p.Number, said, next))
		end = next
		if answer, err = c.fetchOffsets(ctx, p, end); errors.Is(err, kerr.OffsetOutOfRange) || errors.Is(err, errUntold) {
			break
		} else if err != nil {
			return -1, err
		}
	}
	if end < 0 {
		return -1, errUntold
	}
	return end, nil
}

// FirstSince is the offset of the first record from a time on, or -1, as ListOffsets
// tells it. It reads the whole partition, to note a wrong answer.
func (c *Client) FirstSince(ctx context.Context, p Partition, since time.Time) (int64, error) {
	first := int64(-1)
	_, err := c.Read(ctx, p, func(r driver.Record) {
		if first < 0 && r.Time.UnixMilli() >= since.UnixMilli() {
			first = r.Offset
		}
	})
	if err != nil {
		return -1, err
	}
	listed, err := c.offset(ctx, p, since.UnixMilli(), asConsumer)
	if err == nil && first >= 0 && listed != first {
		Note(ctx, defect(kmsg.ListOffsets, "by time gives the offset %d in partition %d, where the first record from that time on is at %d", listed, p.Number, first))
	}
	return listed, err
}

// End is the offset after the leader's last record, replicated or not. Only Apache Kafka
// is sure to tell what lies above the high watermark; elsewhere it may be just that.
func (c *Client) End(ctx context.Context, p Partition) (int64, error) {
	p.Committed = false
	readable, listedRightly, err := c.highWatermark(ctx, p)
	if err != nil || !listedRightly {
		return readable, err
	}
	end, err := c.offset(ctx, p, latest, asDebugger)
	if driver.IsRefusal(err) || await.IsFinal(err) {
		return readable, nil
	}
	return max(end, readable), err
}

// Reached holds when a reader's offsets are at the End of each of a topic's partitions.
func (c *Client) Reached(ctx context.Context, topic string, offsets map[int32]int64) error {
	partitions, err := c.Partitions(ctx, topic)
	for _, p := range partitions {
		end, err := c.End(ctx, p)
		if err != nil {
			return fmt.Errorf("partition %d: %w", p.Number, err)
		}
		if offsets[p.Number] < end {
			return fmt.Errorf("partition %d is at %d of %d", p.Number, offsets[p.Number], end)
		}
	}
	return err
}
