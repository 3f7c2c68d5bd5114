package franz

import (
	"context"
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
	return append(producerOptions(job.Producer), kgo.ProducerBatchMaxBytes(int32(job.BatchBytes)), kgo.WithHooks(throttling{source}))
}

type throttling struct{ source *traffic.Source }

func (t throttling) OnBrokerThrottle(_ kgo.BrokerMetadata, d time.Duration, _ bool) {
	t.source.Throttled(d)
}

type writer struct {
	producer
	topic   string
	source  *traffic.Source
	records *recycler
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
	w := &writer{producer: producer{client: c, settings: job.Producer}, topic: job.Topic, source: source, records: newRecycler(source.ValueSize())}
	if err := w.Connect(ctx, job.Topic); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *writer) Run(ctx context.Context) error {
	ended := w.ended // Taking the method's value allocates.
	for span, ok := w.source.Next(ctx); ok; span, ok = w.source.Next(ctx) {
		now := time.Now() // Or franz-go would read the clock for each record.
		for i := range span.Count {
			r := w.records.get()
			r.Topic, r.Timestamp, r.Value = w.topic, now, w.source.AppendValue(r.Value[:0], span.At(i))
			if w.source.Keyed() {
				r.Key = w.source.AppendKey(r.Key[:0])
			}
			w.client.Produce(context.Background(), r, ended)
		}
	}
	return nil
}

func (w *writer) ended(r *kgo.Record, err error) {
	if span := (traffic.Span{Stamp: traffic.StampOf(r.Value), Count: 1}); err == nil {
		w.source.Acked(span)
	} else {
		receipt := ReceiptOf(err)
		receipt.Inherited = w.passesErrorsOn()
		w.source.Failed(receipt, true, span)
	}
	w.records.put(r)
}

type reader struct {
	client *kgo.Client
	sink   *traffic.Sink
}

// NewReader connects a benchmark's consumer.
func (Library) NewReader(_ context.Context, connection driver.Connection, job traffic.Reading, sink *traffic.Sink) (traffic.Client, error) {
	starts := map[int32]kgo.Offset{}
	for _, partition := range job.Partitions {
		starts[partition] = kgo.NewOffset().AtStart()
	}
	c, err := NewOrdinaryClient(connection, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{job.Topic: starts}),
		kgo.FetchMaxWait(driver.FetchWait), kgo.FetchMaxBytes(traffic.FetchBytes), kgo.FetchMaxPartitionBytes(traffic.FetchPartitionBytes))
	return &reader{client: c, sink: sink}, err
}

func (r *reader) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		fetches := r.client.PollFetches(ctx)
		r.sink.Begin()
		fetches.EachPartition(r.see)
		r.sink.End()
		for _, failure := range fetches.Errors() {
			if driver.IsRefusal(failure.Err) {
				return failure.Err
			}
		}
	}
	return nil
}

func (r *reader) see(p kgo.FetchTopicPartition) {
	for _, record := range p.Records {
		r.sink.See(p.Partition, record.Value)
	}
	if n := len(p.Records); n > 0 {
		r.sink.Reached(p.Partition, p.Records[n-1].Offset+1)
	}
}

func (r *reader) Settings() map[string]string {
	return readBack(r.client, "FetchMaxWait", "FetchMaxBytes", "FetchMaxPartitionBytes")
}

func (r *reader) Close() { r.client.Close() }
