package franz

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

// Codec is a codec as franz-go names it.
func Codec(codec client.Codec) kgo.CompressionCodec { return codecs[codec] }

// WriterOptions are a benchmark's producer settings. The source is told of throttling.
func WriterOptions(job traffic.Writing, source *traffic.Source) []kgo.Opt {
	const framing = 1 << 10 // franz-go takes a request's own off its limit for a batch.
	return append(producerOptions(job.Producer), kgo.ProducerBatchMaxBytes(int32(job.BatchBytes)),
		kgo.BrokerMaxWriteBytes(int32(max(job.RequestBytes, job.BatchBytes+framing))), kgo.WithHooks(throttling{source}))
}

type throttling struct{ source *traffic.Source }

func (t throttling) OnBrokerThrottle(_ kgo.BrokerMetadata, d time.Duration, _ bool) {
	t.source.Throttled(d)
}

type writer struct {
	producer
	job     traffic.Writing
	headers []kgo.RecordHeader
	source  *traffic.Source
	records *recycler
	// promise is the method value w.ended, which would otherwise be allocated for each record.
	promise func(*kgo.Record, error)
	// failure is the first in the open transaction.
	failure atomic.Pointer[error]
}

// NewWriter connects a benchmark's producer.
func (Library) NewWriter(ctx context.Context, connection driver.Connection, job traffic.Writing, source *traffic.Source) (traffic.Client, error) {
	options := WriterOptions(job, source)
	if job.Confined {
		options = append(options, kgo.RecordPartitioner(confined{first: int(job.First), count: job.Partitions}))
	}
	c, err := NewOrdinaryClient(connection, options...)
	if err != nil {
		return nil, err
	}
	w := &writer{producer: producer{client: c, settings: job.Producer}, job: job, source: source, records: newRecycler(source.MeanSize())}
	w.promise = w.ended
	for _, header := range job.Headers {
		w.headers = append(w.headers, kgo.RecordHeader(header))
	}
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
	now := time.Now() // Or franz-go would read the clock for each record.
	topic := w.job.Topics.Names[w.job.NextTopic()]
	for i := range span.Count {
		r := w.records.get()
		r.Topic, r.Timestamp, r.Headers, r.Value = topic, now, w.headers, w.source.AppendValue(r.Value[:0], span.At(i))
		if w.source.Keyed() {
			r.Key = w.source.AppendKey(r.Key[:0])
		}
		w.client.Produce(context.Background(), r, w.promise)
	}
}

func (w *writer) Commit() driver.Receipt {
	ctx, cancel := context.WithTimeout(context.Background(), w.job.DeliveryTimeout)
	defer cancel()
	err := w.client.Flush(ctx)
	if failure := w.failure.Swap(nil); failure != nil {
		err = *failure
	}
	if err != nil {
		_ = w.client.AbortBufferedRecords(ctx) // If it fails, so does the abort.
		w.End(context.Background(), false)
		return driver.Receipt{Err: err, Refused: true} // It was never asked to commit.
	}
	receipt := w.End(context.Background(), true)
	if receipt.Err != nil {
		w.End(context.Background(), false) // franz-go goes on only after that.
	}
	return receipt
}

func (w *writer) ended(r *kgo.Record, err error) {
	switch span := (traffic.Span{Stamp: traffic.StampOf(r.Value), Count: 1}); {
	case w.job.Transaction > 0:
		if err != nil {
			w.failure.CompareAndSwap(nil, new(err))
		}
	case err == nil:
		w.source.Acked(span)
	default:
		receipt := ReceiptOf(err)
		receipt.Inherited = w.passesErrorsOn()
		w.source.Failed(receipt, true, span)
	}
	w.records.put(r)
}
