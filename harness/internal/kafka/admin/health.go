package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
)

// A boot takes seconds, but took most of a minute on a loaded machine.
const bootPatience = 3 * time.Minute

// AwaitBoot waits until every bootstrap broker knows all the others. It gives
// up at once if alive fails.
func AwaitBoot(ctx context.Context, connection driver.Connection, alive func(context.Context) error) error {
	c, err := Connect(connection)
	if err != nil {
		return err
	}
	defer c.Close()
	var died error
	err = await.Until(ctx, bootPatience, func(ctx context.Context) error {
		if died = alive(ctx); died != nil {
			return nil
		}
		// A booting broker accepts a connection long before it answers.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		for _, seed := range c.kafka.SeedBrokers() {
			if err := knowsBrokers(ctx, seed, len(connection.Bootstrap)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the cluster did not come up in %v: %w", bootPatience, err)
	}
	return cmp.Or(err, died)
}

func knowsBrokers(ctx context.Context, broker kmsg.Requestor, want int) error {
	response, err := brokerList(ctx, broker)
	if err == nil && len(response.Brokers) < want {
		err = fmt.Errorf("%d of %d brokers are up", len(response.Brokers), want)
	}
	return err
}

const offsetsTopic = "__consumer_offsets"

// CanSeeHealth fails if the cluster refuses to show what Healthy looks at.
func (c *Client) CanSeeHealth(ctx context.Context) error {
	if _, err := c.Partitions(ctx, offsetsTopic); driver.IsRefusal(err) {
		return fmt.Errorf("the target refuses to describe %s (%w); have that granted: kafka-acls.sh --bootstrap-server HOST:PORT "+
			"--add --allow-principal User:NAME --operation Describe --topic %[1]s", offsetsTopic, err)
	}
	return nil
}

// Healthy holds when each of the brokers answers and knows all the others, and
// the groups' own topic has all its replicas in sync.
func (c *Client) Healthy(ctx context.Context, brokers []int32) error {
	for _, id := range brokers {
		if err := knowsBrokers(ctx, c.broker(id), len(brokers)); err != nil {
			return fmt.Errorf("broker %d: %w", id, err)
		}
	}
	partitions, err := c.Partitions(ctx, offsetsTopic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil // Not made yet.
	}
	for _, p := range partitions {
		if len(p.ISR) < len(p.Replicas) {
			return fmt.Errorf("partition %d of %s has replicas %v but ISR %v", p.Number, offsetsTopic, p.Replicas, p.ISR)
		}
	}
	return err
}

// InSync holds when a broker says that it is in the ISR of each partition that it has of some topics, and of the groups' own.
func (c *Client) InSync(ctx context.Context, broker int32, topics ...string) error {
	for _, topic := range append(slices.Clip(topics), offsetsTopic) {
		partitions, err := c.PartitionsFrom(ctx, broker, topic)
		if err != nil && (topic != offsetsTopic || !errors.Is(err, kerr.UnknownTopicOrPartition)) {
			return err
		}
		for _, p := range partitions {
			if slices.Contains(p.Replicas, broker) && !slices.Contains(p.ISR, broker) {
				return fmt.Errorf("partition %d of %s has the ISR %v", p.Number, topic, p.ISR)
			}
		}
	}
	return nil
}
