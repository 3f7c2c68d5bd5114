// This service loses nothing when it is killed. It commits a batch only once its results
// are written, so a crash repeats the batch.
package main

import (
	"context"
	"log"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/examples/chaos/go/login"
)

func main() {
	client, err := kgo.NewClient(append(login.Options(),
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKALAB_BOOTSTRAP"), ",")...),
		kgo.ConsumeTopics(os.Getenv("KAFKALAB_INPUT")),
		kgo.ConsumerGroup(os.Getenv("KAFKALAB_GROUP")),
		kgo.DefaultProduceTopic(os.Getenv("KAFKALAB_OUTPUT")),
		kgo.SessionTimeout(6*time.Second), kgo.HeartbeatInterval(time.Second), kgo.MetadataMinAge(time.Second),
		kgo.DisableAutoCommit(),
		// Otherwise a partition could move to another instance in the middle of a batch.
		kgo.BlockRebalanceOnPoll(),
	)...)
	if err != nil {
		log.Fatal(err)
	}
	for ctx := context.Background(); ; client.AllowRebalance() {
		orders := client.PollFetches(ctx).Records()
		chargeCards()
		var results []*kgo.Record
		for _, order := range orders {
			results = append(results, &kgo.Record{Key: order.Key, Value: order.Value})
		}
		if err := client.ProduceSync(ctx, results...).FirstErr(); err != nil {
			log.Fatal(err) // Going on would commit past the batch. After a restart, it is read again.
		}
		if err := client.CommitRecords(ctx, orders...); err != nil {
			log.Print(err) // At worst, the batch is repeated.
		}
	}
}

// chargeCards stands for a batch of slow calls to another service, made side by side.
func chargeCards() { time.Sleep(3 * time.Second) }
