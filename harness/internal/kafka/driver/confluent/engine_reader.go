//go:build cgo

package confluent

import (
	"cmp"
	"context"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

type reader struct {
	consumer
	job       traffic.Reading
	sink      *traffic.Sink
	committer traffic.Committer
}

// NewReader connects a benchmark's consumer.
func (Library) NewReader(_ context.Context, connection driver.Connection, job traffic.Reading, sink *traffic.Sink) (_ traffic.Client, err error) {
	config, shown := configure(connection, kafka.ConfigMap{
		// The binding demands a group, even if it is never used. Named after the topic, it has the run's prefix.
		"group.id": cmp.Or(job.Group, job.Topics.Names[0]), "group.protocol": string(cmp.Or(job.Joins, traffic.Classic)),
		"enable.auto.commit": false, "enable.auto.offset.store": job.Group != "", "auto.offset.reset": "earliest",
		// Only the end of a partition tells that a transaction's marker has been passed.
		"isolation.level": driver.Isolation(client.Consumer{ReadCommitted: job.ReadCommitted}), "enable.partition.eof": job.ReadCommitted,
		"fetch.wait.max.ms": millis(driver.FetchWait), "fetch.queue.backoff.ms": 10, "queued.max.messages.kbytes": traffic.FetchBytes / 1000,
		"fetch.max.bytes": traffic.FetchBytes, "max.partition.fetch.bytes": traffic.FetchPartitionBytes,
	})
	r := &reader{consumer: consumer{login: connection.SASL, settings: shown}, job: job, sink: sink}
	if r.client, err = kafka.NewConsumer(config); err != nil {
		return nil, err
	}
	if err := r.takePartitions(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *reader) takePartitions() error {
	if r.job.Joins != "" {
		// The binding then assigns them itself.
		return r.client.SubscribeTopics(r.job.Topics.Names, func(_ *kafka.Consumer, event kafka.Event) error {
			switch event := event.(type) {
			case kafka.AssignedPartitions:
				r.sink.Group.Owned.Add(int64(len(event.Partitions)))
			case kafka.RevokedPartitions:
				r.sink.Group.Revoked(len(event.Partitions))
			}
			return nil
		})
	}
	var starts []kafka.TopicPartition
	for _, number := range r.job.Partitions {
		starts = append(starts, at(r.job.Topics.Place(number), 0))
	}
	return r.client.Assign(starts)
}

func (r *reader) Run(ctx context.Context) error {
	if r.job.Group != "" {
		defer r.committer.Start(ctx, &r.sink.Group, r.commitStored)()
	}
	for ctx.Err() == nil {
		switch event := r.client.Poll(millis(driver.FetchWait)).(type) {
		case *kafka.Message:
			if event.TopicPartition.Error == nil {
				r.see(event)
			}
		case kafka.PartitionEOF:
			r.sink.Begin()
			if number := r.job.Topics.Number(*event.Topic, event.Partition); !r.sink.HasRead(number, int64(event.Offset)-1) {
				r.sink.Reached(number, int64(event.Offset))
			}
			r.sink.End()
		case kafka.OAuthBearerTokenRefresh:
			giveToken(r.client, r.login)
		case kafka.Error:
			if event.IsFatal() || event.Code() == kafka.ErrTopicAuthorizationFailed || event.Code() == kafka.ErrGroupAuthorizationFailed {
				return event
			}
		}
	}
	return nil
}

func (r *reader) see(message *kafka.Message) {
	partition, offset := r.job.Topics.Number(*message.TopicPartition.Topic, message.TopicPartition.Partition), int64(message.TopicPartition.Offset)
	r.sink.Begin()
	if r.job.Joins == "" || !r.sink.HasRead(partition, offset) {
		r.sink.See(partition, message.Value)
		r.sink.Reached(partition, offset+1)
	}
	r.sink.End()
	r.committer.Read()
}

func (r *reader) commitStored() error {
	_, err := r.client.Commit()
	if hasCode(err, kafka.ErrNoOffset) {
		return nil // The last commit had them already.
	}
	return err
}
