// Package orders stands for your own module: a consumer, and a test that kills a broker under it.
package orders

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Consume handles each order before it commits it, until the context ends.
func Consume(ctx context.Context, brokers []string, topic, group string, handle func(order []byte)) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group),
		kgo.AutoCommitMarks(), kgo.AutoCommitInterval(200*time.Millisecond), kgo.MetadataMinAge(time.Second))
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		for order := range client.PollFetches(ctx).RecordsAll() {
			handle(order.Value)
			client.MarkCommitRecords(order)
		}
	}
	return nil
}
