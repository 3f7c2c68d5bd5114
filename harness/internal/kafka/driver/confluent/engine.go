//go:build cgo

package confluent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

type writer struct {
	*producer
	job    traffic.Writing
	source *traffic.Source
	// byValue has delivery reports carry the value, with its stamp. For a large value it
	// is cheaper to send the stamp as an opaque, which the binding keeps in a map.
	byValue bool
	stamps  sync.Pool
	// message serves every send, as librdkafka copies it.
	message kafka.Message
	// refused is the first record of the open transaction that librdkafka did not take.
	refused error
	// ready is set once an idempotent producer has its id.
	ready atomic.Bool
}

// NewWriter connects a benchmark's producer.
func (Library) NewWriter(ctx context.Context, connection driver.Connection, job traffic.Writing, source *traffic.Source) (_ traffic.Client, err error) {
	w := &writer{job: job, source: source, byValue: source.ValueSize() <= 512}
	w.stamps.New = func() any { return new(traffic.Stamp) }
	w.message.TopicPartition.Partition = kafka.PartitionAny
	for _, header := range job.Headers {
		w.message.Headers = append(w.message.Headers, kafka.Header(header))
	}
	config := producerConfig(job.Producer)
	config["linger.ms"] = fmt.Sprint(job.Linger.Seconds() * 1000)
	// The batch's size decides, as with the other engines.
	config["batch.size"], config["message.max.bytes"], config["batch.num.messages"] = job.BatchBytes, max(job.BatchBytes, 1000), 1_000_000
	// The source's window is the limit. librdkafka counts a record until the last report of its batch is taken.
	config["queue.buffering.max.messages"] = 3 * traffic.WindowRecords
	if w.byValue {
		config["go.delivery.report.fields"] = "value"
	}
	w.ready.Store(job.NoIdempotence)
	if !job.NoIdempotence {
		config["statistics.interval.ms"] = 200 + job.Topics.Numbers() // Their cost grows with the partitions.
	}
	if w.producer, err = startProducer(connection, config, w.hear); err != nil {
		return nil, err
	}
	w.uninitialised = job.Transaction > 0
	if err := w.Connect(ctx, job.Topics.Names[0]); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *writer) Run(ctx context.Context) error {
	w.source.SendAll(ctx, w.job.Transaction, w)
	return nil
}

func (w *writer) Hand(span traffic.Span) {
	message := &w.message
	message.TopicPartition.Topic = &w.job.Topics.Names[w.job.NextTopic()]
	for i := range span.Count {
		message.Value = w.source.AppendValue(message.Value[:0], span.At(i))
		if !w.byValue {
			stamp := w.stamps.Get().(*traffic.Stamp)
			*stamp, message.Opaque = span.At(i), stamp
		}
		if w.source.Keyed() {
			message.Key = w.source.AppendKey(message.Key[:0])
		}
		if w.job.Confined {
			message.TopicPartition.Partition = w.job.Confine(message.Key, span.Due)
		}
		if err := w.client.Produce(message, nil); err != nil && w.job.Transaction > 0 {
			w.refused = cmp.Or(w.refused, err)
		} else if err != nil {
			w.source.Failed(driver.Receipt{Err: err, Refused: true}, false, traffic.Span{Stamp: span.At(i), Count: 1})
		}
	}
}

// Commit leaves it to librdkafka to refuse a transaction in which a send has failed.
func (w *writer) Commit() driver.Receipt {
	refused := w.refused
	w.refused = nil
	if refused != nil {
		w.End(context.Background(), false)
		return driver.Receipt{Err: refused, Refused: true}
	}
	return w.End(context.Background(), true)
}

// Ready waits for the producer id, which librdkafka asks for on a timer, half a second after it starts.
func (w *writer) Ready(context.Context) error {
	if !w.ready.Load() {
		return errors.New("librdkafka has no producer id")
	}
	return nil
}

func (w *writer) hear(event kafka.Event) {
	switch event := event.(type) {
	case *kafka.Message:
		w.ended(event)
	case *kafka.Stats:
		var stats struct {
			EOS struct {
				State string `json:"idemp_state"`
			}
		}
		if !w.ready.Load() && json.Unmarshal([]byte(event.String()), &stats) == nil {
			w.ready.Store(stats.EOS.State == "Assigned")
		}
	}
}

func (w *writer) ended(message *kafka.Message) {
	span := traffic.Span{Count: 1}
	if stamp, opaque := message.Opaque.(*traffic.Stamp); opaque {
		span.Stamp = *stamp
		w.stamps.Put(stamp)
	} else {
		span.Stamp = traffic.StampOf(message.Value)
	}
	switch err := message.TopicPartition.Error; {
	case w.job.Transaction > 0:
	case err == nil:
		w.source.Acked(span)
	default:
		w.source.Failed(receiptOf(err), true, span)
	}
}
