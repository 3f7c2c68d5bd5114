//go:build cgo

package confluent

import (
	"errors"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

type consumer struct {
	client     *kafka.Consumer
	login      *driver.SASL
	membership driver.Membership
	settings   map[string]string
	// gathered is the poll so far. A rebalance in its midst takes records out again.
	gathered []driver.Record
}

// NewConsumer joins a group.
func (Library) NewConsumer(connection driver.Connection, m driver.Membership, listener driver.Listener) (driver.Consumer, error) {
	c, err := newConsumer(connection, m, listener)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// NewRelay joins a group, with a producer whose transactions commit the consumer's offsets.
func (Library) NewRelay(connection driver.Connection, m driver.Membership, listener driver.Listener, settings client.Producer) (driver.Consumer, driver.Producer, error) {
	p, err := newProducer(connection, settings)
	if err != nil {
		return nil, nil, err
	}
	c, err := newConsumer(connection, m, listener)
	if err != nil {
		p.Close()
		return nil, nil, err
	}
	p.input = c.client
	return c, p, nil
}

func newConsumer(connection driver.Connection, m driver.Membership, listener driver.Listener) (_ *consumer, err error) {
	if m.Assignor == client.Share {
		return nil, errors.New("librdkafka has no share groups")
	}
	config, shown := configure(connection, groupConfig(m))
	c := &consumer{login: connection.SASL, membership: m, settings: shown}
	if c.client, err = kafka.NewConsumer(config); err != nil {
		return nil, err
	}
	if err = c.start(listener); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *consumer) start(listener driver.Listener) error {
	var assigned []kafka.TopicPartition
	for _, place := range c.membership.Assigned {
		assigned = append(assigned, at(place, int64(kafka.OffsetBeginning)))
	}
	if assigned != nil {
		return c.client.Assign(assigned)
	}
	// The binding applies the assignment itself, after this callback returns.
	return c.client.SubscribeTopics(c.membership.Topics, func(_ *kafka.Consumer, event kafka.Event) error {
		switch event := event.(type) {
		case kafka.AssignedPartitions:
			listener.Assigned(placesOf(event.Partitions))
		case kafka.RevokedPartitions:
			c.gathered = driver.Without(c.gathered, placesOf(event.Partitions))
			if c.client.AssignmentLost() {
				listener.Lost(placesOf(event.Partitions))
			} else {
				listener.Revoked(placesOf(event.Partitions))
			}
		}
		return nil
	})
}

func placesOf(partitions []kafka.TopicPartition) []driver.Place {
	var places []driver.Place
	for _, p := range partitions {
		places = append(places, driver.Place{Topic: *p.Topic, Partition: p.Partition})
	}
	return places
}

func at(place driver.Place, offset int64) kafka.TopicPartition {
	return kafka.TopicPartition{Topic: &place.Topic, Partition: place.Partition, Offset: kafka.Offset(offset)}
}

func (c *consumer) Poll(wait time.Duration) ([]driver.Record, error) {
	c.gathered = nil
	for len(c.gathered) < max(c.membership.PollRecords, 1) {
		switch event := c.client.Poll(millis(wait)).(type) {
		case *kafka.Message:
			from := event.TopicPartition
			if from.Error != nil {
				return c.gathered, fatalIf(from.Error)
			}
			c.gathered = append(c.gathered, driver.Record{Topic: *from.Topic, Partition: from.Partition, Offset: int64(from.Offset), Key: event.Key, Value: event.Value})
			wait = 0
		case kafka.OAuthBearerTokenRefresh:
			giveToken(c.client, c.login)
		case kafka.Error:
			return c.gathered, fatalIf(event)
		default:
			return c.gathered, nil
		}
	}
	return c.gathered, nil
}

func (c *consumer) Processed(r driver.Record) error {
	if c.membership.AutoCommit != client.Marked {
		return nil
	}
	_, err := c.client.StoreOffsets([]kafka.TopicPartition{at(r.Place(), r.Offset+1)})
	return err
}

func (c *consumer) Commit(next map[driver.Place]int64) error {
	var offsets []kafka.TopicPartition
	for place, offset := range next {
		offsets = append(offsets, at(place, offset))
	}
	err := firstError(c.client.CommitOffsets(offsets))
	if hasCode(err, kafka.ErrAssignmentLost) {
		return driver.Evicted{Cause: err}
	}
	return driver.EvictedIf(receiptOf(err).Code, err)
}

func firstError(results []kafka.TopicPartition, err error) error {
	for _, result := range results {
		if result.Error != nil {
			return result.Error
		}
	}
	return err
}

func (c *consumer) Rewind(place driver.Place, offset int64) error {
	return firstError(c.client.SeekPartitions([]kafka.TopicPartition{at(place, offset)}))
}

func (c *consumer) SetPaused(paused bool) error {
	owned, err := c.client.Assignment()
	switch {
	case err != nil:
		return err
	case paused:
		return c.client.Pause(owned)
	default:
		return c.client.Resume(owned)
	}
}

func (c *consumer) Settings() map[string]string { return c.settings }

func (c *consumer) Close() { _ = c.client.Close() } // Fails only if already closed.
