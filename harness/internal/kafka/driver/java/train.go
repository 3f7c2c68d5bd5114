package java

import (
	"cmp"
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/program"
)

// train takes a record through a producer and a group, on a broker in this process, so that Java can archive
// the classes that this needs. Every later start then takes about half the processor time.
func train(ctx context.Context, p program.Program) error {
	const name = "training"
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, name))
	if err != nil {
		return err
	}
	defer broker.Close()
	to := driver.Connection{Bootstrap: broker.ListenAddrs()}
	return (&program.Library{Program: p}).Exercise(ctx, func(library driver.Library) error {
		producer, err := library.NewProducer(to, client.Producer{})
		if err != nil {
			return err
		}
		producer.Send(ctx, driver.Record{Topic: name, Key: []byte(name), Value: []byte(name)}, func(driver.Receipt) {})
		consumer, err := library.NewConsumer(to, driver.Membership{Group: name, Topics: []string{name}, Consumer: client.Consumer{
			Assignor: client.Range, SessionTimeout: 10 * time.Second, Heartbeat: time.Second, MaxPollInterval: time.Minute,
		}}, driver.NoListener{})
		if err != nil {
			return err
		}
		defer consumer.Close()
		var records []driver.Record
		for len(records) == 0 && err == nil {
			records, err = consumer.Poll(time.Second)
		}
		return cmp.Or(err, consumer.Commit(map[driver.Place]int64{{Topic: name}: 1}))
	})
}
