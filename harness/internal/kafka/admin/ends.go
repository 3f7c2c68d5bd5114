package admin

import (
	"context"
	"fmt"

	"kafkalab/harness/internal/kafka/driver"
)

// End is LogEnd on a target that tells it. Only Apache Kafka is sure to tell what lies above the high watermark.
func (c *Client) End(ctx context.Context, p Partition) (int64, error) {
	end, err := c.LogEnd(ctx, p)
	if driver.IsRefusal(err) {
		return c.HighWatermark(ctx, p)
	}
	return end, err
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
