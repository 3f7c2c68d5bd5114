//go:build cgo

package confluent

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
)

type producer struct {
	client   *kafka.Producer
	settings map[string]string
	drained  chan struct{}
	// uninitialised is true of a transactional producer before Connect.
	uninitialised bool
	// input is nil unless the producer is a relay's.
	input *kafka.Consumer
}

// NewProducer starts a producer.
func (Library) NewProducer(connection driver.Connection, settings client.Producer) (driver.Producer, error) {
	p, err := newProducer(connection, settings)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func newProducer(connection driver.Connection, settings client.Producer) (*producer, error) {
	return startProducer(connection, producerConfig(driver.Resolve(settings)), func(event kafka.Event) {
		if message, ok := event.(*kafka.Message); ok {
			message.Opaque.(func(driver.Receipt))(receipt(message.TopicPartition))
		}
	})
}

// The binding's default, a million, costs 16 MB for each producer.
var smallChannels = kafka.ConfigMap{"go.events.channel.size": driver.BufferedRecords, "go.produce.channel.size": 0}

func producerConfig(settings client.Producer) kafka.ConfigMap {
	own := kafka.ConfigMap{
		"acks":                         string(settings.Acks),
		"enable.idempotence":           !settings.NoIdempotence,
		"max.in.flight":                driver.InFlight(settings),
		"linger.ms":                    millis(settings.Linger),
		"compression.type":             string(settings.Compression),
		"batch.size":                   driver.BatchBytes,
		"queue.buffering.max.messages": driver.BufferedRecords,
		"delivery.timeout.ms":          millis(settings.DeliveryTimeout),
		"request.timeout.ms":           millis(driver.ProduceTimeout(settings)),
		"go.delivery.report.fields":    "none",
	}
	maps.Copy(own, smallChannels)
	if settings.Partitioner == client.Murmur2 {
		own["partitioner"] = "murmur2_random"
	}
	if name, native := strings.CutPrefix(string(settings.Partitioner), driver.Librdkafka+":"); native {
		own["partitioner"] = name
	}
	if settings.NoRetries {
		own["retries"] = 0
	}
	if settings.TransactionalID != "" {
		own["transactional.id"], own["transaction.timeout.ms"] = settings.TransactionalID, millis(driver.TransactionTimeout)
	}
	return own
}

// startProducer calls hear with each delivery report or other event, on one goroutine.
func startProducer(connection driver.Connection, own kafka.ConfigMap, hear func(kafka.Event)) (*producer, error) {
	config, shown := configure(connection, own)
	c, err := kafka.NewProducer(config)
	if err != nil {
		return nil, err
	}
	p := &producer{client: c, settings: shown, drained: make(chan struct{}), uninitialised: own["transactional.id"] != nil}
	go func() {
		defer close(p.drained)
		for event := range c.Events() {
			if err, ok := event.(kafka.Error); ok && connection.OnRetry != nil {
				connection.OnRetry(err)
			}
			if _, ok := event.(kafka.OAuthBearerTokenRefresh); ok {
				giveToken(c, connection.SASL)
			}
			hear(event)
		}
	}()
	return p, nil
}

func receipt(at kafka.TopicPartition) driver.Receipt {
	r := receiptOf(at.Error)
	r.Partition, r.Offset = at.Partition, max(int64(at.Offset), -1)
	return r
}

func (p *producer) Connect(ctx context.Context, topic string) error {
	// librdkafka takes a context only for its deadline.
	ctx, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	_, err := p.client.GetMetadata(&topic, false, max(millis(time.Until(deadline)), 1))
	if err == nil && p.uninitialised {
		err = p.client.InitTransactions(ctx)
		p.uninitialised = err != nil
	}
	return fatalIf(err)
}

func (p *producer) Send(ctx context.Context, r driver.Record, done func(driver.Receipt)) {
	message := &kafka.Message{
		TopicPartition: kafka.TopicPartition{Topic: &r.Topic, Partition: kafka.PartitionAny},
		Key:            r.Key, Value: r.Value, Timestamp: r.Time, Opaque: done,
	}
	for _, header := range r.Headers {
		message.Headers = append(message.Headers, kafka.Header(header))
	}
	err := p.client.Produce(message, nil)
	// franz-go blocks on a full buffer; librdkafka leaves the waiting to us.
	for hasCode(err, kafka.ErrQueueFull) && await.Sleep(ctx, time.Millisecond) {
		err = p.client.Produce(message, nil)
	}
	if err != nil {
		done(receipt(kafka.TopicPartition{Partition: -1, Offset: -1, Error: err}))
	}
}

func (p *producer) Settings() map[string]string { return p.settings }

func (p *producer) Close() {
	// Closing alone would drop the pending sends without a receipt.
	if p.client.Len() > 0 && p.client.Purge(kafka.PurgeQueue|kafka.PurgeInFlight) == nil {
		p.client.Flush(millis(driver.RequestTimeout))
	}
	p.client.Close()
	<-p.drained
}
