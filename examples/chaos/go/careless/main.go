// This service loses records when it is killed. It hands each one to a goroutine, and
// the library's auto-commit marks it as done while that is still at work.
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
		kgo.AutoCommitInterval(200*time.Millisecond),
	)...)
	if err != nil {
		log.Fatal(err)
	}
	for ctx := context.Background(); ; {
		for order := range client.PollFetches(ctx).RecordsAll() {
			go func() {
				chargeCard()
				client.Produce(ctx, &kgo.Record{Key: order.Key, Value: order.Value}, nil)
			}()
		}
	}
}

// chargeCard stands for a slow call to another service.
func chargeCard() { time.Sleep(3 * time.Second) }
