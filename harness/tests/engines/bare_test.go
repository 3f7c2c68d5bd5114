//go:build cgo

package engines

// The bare loops: the least that an application could do with each library. They await
// every acknowledgement, and measure nothing. Their settings are the engines' own.

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

const bareLinger = 5 * time.Millisecond

func (l load) value() []byte {
	value := make([]byte, l.size)
	_, _ = rand.Read(value) // Never fails.
	return value
}

func franzProduces(b *testing.B, l load) {
	client, err := kgo.NewClient(kgo.SeedBrokers(l.connection.Bootstrap...), kgo.ProducerLinger(bareLinger), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(driver.BatchBytes), kgo.MaxBufferedRecords(min(traffic.WindowRecords, traffic.WindowBytes/l.size)), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	require.NoError(b, err)
	defer client.Close()
	value, failed := l.value(), atomic.Int64{}
	records := sync.Pool{New: func() any { return &kgo.Record{Topic: l.topic, Value: value} }}
	ended := func(r *kgo.Record, err error) {
		if err != nil {
			failed.Add(1)
		}
		records.Put(r)
	}
	for range l.records {
		r := records.Get().(*kgo.Record)
		r.Timestamp = time.Time{}
		client.Produce(context.Background(), r, ended)
	}
	require.NoError(b, client.Flush(b.Context()))
	require.Zero(b, failed.Load())
}

func franzReads(b *testing.B, l load) {
	client, err := kgo.NewClient(kgo.SeedBrokers(l.connection.Bootstrap...), kgo.ConsumeTopics(l.topic),
		kgo.FetchMaxBytes(traffic.FetchBytes), kgo.FetchMaxPartitionBytes(traffic.FetchPartitionBytes))
	require.NoError(b, err)
	defer client.Close()
	for read := 0; read < l.records; {
		fetches := client.PollFetches(b.Context())
		require.NoError(b, fetches.Err())
		read += fetches.NumRecords()
	}
}

func librdkafkaProduces(b *testing.B, l load) {
	producer, err := kafka.NewProducer(&kafka.ConfigMap{
		"bootstrap.servers": strings.Join(l.connection.Bootstrap, ","), "enable.idempotence": true, "linger.ms": int(bareLinger.Milliseconds()),
		"batch.size": driver.BatchBytes, "batch.num.messages": 1_000_000, "queue.buffering.max.messages": min(traffic.WindowRecords, traffic.WindowBytes/l.size),
		"go.delivery.report.fields": "none", "go.events.channel.size": driver.BufferedRecords, "go.produce.channel.size": 0, "log_level": 0,
	})
	require.NoError(b, err)
	defer producer.Close()
	failures := make(chan int)
	go func() {
		failed := 0
		for ended := 0; ended < l.records; {
			if report, ok := (<-producer.Events()).(*kafka.Message); ok {
				if ended++; report.TopicPartition.Error != nil {
					failed++
				}
			}
		}
		failures <- failed
	}()
	message := &kafka.Message{TopicPartition: kafka.TopicPartition{Topic: &l.topic, Partition: kafka.PartitionAny}, Value: l.value()}
	for range l.records {
		for producer.Produce(message, nil) != nil {
			time.Sleep(time.Millisecond) // Its queue is full, and it has no way to wait.
		}
	}
	require.Zero(b, <-failures)
}

func librdkafkaReads(b *testing.B, l load) {
	consumer, err := kafka.NewConsumer(&kafka.ConfigMap{
		"bootstrap.servers": strings.Join(l.connection.Bootstrap, ","), "group.id": l.topic, "enable.auto.commit": false, "enable.auto.offset.store": false,
		"isolation.level": "read_uncommitted", "fetch.queue.backoff.ms": 10, "queued.max.messages.kbytes": traffic.FetchBytes / 1000,
		"fetch.max.bytes": traffic.FetchBytes, "max.partition.fetch.bytes": traffic.FetchPartitionBytes, "fetch.wait.max.ms": 100, "log_level": 0,
	})
	require.NoError(b, err)
	defer consumer.Close()
	var starts []kafka.TopicPartition
	for partition := range int32(peerPartitions) {
		starts = append(starts, kafka.TopicPartition{Topic: &l.topic, Partition: partition})
	}
	require.NoError(b, consumer.Assign(starts))
	for read := 0; read < l.records; {
		if _, ok := consumer.Poll(100).(*kafka.Message); ok {
			read++
		}
	}
}
