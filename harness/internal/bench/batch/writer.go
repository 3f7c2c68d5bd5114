package batch

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/kafka/traffic"
)

// writer plans batches on the goroutine of Run. A sender for each broker takes them from there.
//
// A partition has several batches in flight only while all goes well. After a failure it waits for the rest, and sends them again in their order.
type writer struct {
	traffic.Writing
	client     *kgo.Client
	source     *traffic.Source
	compressor kgo.Compressor
	tail       []byte

	// background is the senders and the router, which stop ends.
	background sync.WaitGroup
	stop       context.CancelFunc
	// routeWanted tells the router that a partition has no known leader.
	routeWanted chan struct{}

	mu    sync.Mutex
	route route
	// partitions has the job's own of each topic in turn.
	partitions []partitionState
	// newest is the producer id that a partition gets when it restarts, with the highest epoch that any has begun under it.
	newest  sequence
	senders map[int32]*sender
	// queue has the batches that are not in flight, the oldest first.
	queue, spare []*pendingBatch
	// requests counts those that the senders have filled.
	requests int64
	// sticky has, for each topic, the partition that records without a key go to.
	sticky []int
}

// partitionState has a fixed topic and number. The writer's mutex guards the rest.
type partitionState struct {
	// topic is an index of the job's.
	topic          int
	number, leader int32
	// sequence follows the last batch that was acknowledged.
	sequence sequence
	// open is the batch that still takes records, or nil.
	open *pendingBatch
	// inFlight batches are on their way to one broker, with inFlightRecords between them.
	inFlight, inFlightRecords int
	inFlightTo                int32
	// failed has those of them that must be sent again, which waits until none is in flight.
	failed []*pendingBatch
	// mayPipeline means that the last answer was a success. A broker takes any batch for a producer's first, so that one must go alone (KAFKA-15591).
	mayPipeline bool
	// lastRequest is the last request that has looked at one of its batches.
	lastRequest int64
}

// pendingBatch is a batch that has been neither acknowledged nor given up.
type pendingBatch struct {
	batch
	partition *partitionState
	sequence  sequence
	tries     int
	// mayBeWritten means that some try was not refused for its sequence or its epoch, and so may have reached the log.
	mayBeWritten bool
	// failure is why its last try failed.
	failure error
}

// NewWriter connects a producer.
func (Engine) NewWriter(ctx context.Context, connection driver.Connection, job traffic.Writing, source *traffic.Source) (_ traffic.Client, err error) {
	w := &writer{Writing: job, source: source, tail: tailOf(job.Headers), routeWanted: make(chan struct{}, 1), senders: map[int32]*sender{}}
	if w.compressor, err = kgo.DefaultCompressor(franz.Codec(job.Compression)); err != nil {
		return nil, err
	}
	// Under acks=0, franz-go must know not to await an answer.
	if w.client, err = franz.NewClient(connection, append(franz.WriterOptions(job, source), dialing(connection, raw)...)...); err != nil {
		return nil, err
	}
	first := unsequenced
	var found route
	err = await.Until(ctx, driver.RequestTimeout, func(ctx context.Context) (err error) {
		if found, err = findRoute(ctx, w.client, job.Topics); err == nil && !job.NoIdempotence {
			first, err = firstSequence(ctx, w.client)
		}
		return err
	})
	if err != nil {
		w.client.Close()
		return nil, err
	}
	w.newest, w.sticky = first, make([]int, len(job.Topics.Names))
	for topic := range job.Topics.Names {
		for number := range int32(job.Partitions) {
			w.partitions = append(w.partitions, partitionState{topic: topic, number: job.First + number, leader: noLeader, sequence: first})
		}
	}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	w.reroute(ctx, found)
	w.background.Go(func() { w.keepRouting(ctx) })
	return w, nil
}

func firstSequence(ctx context.Context, client *kgo.Client) (sequence, error) {
	response, err := kmsg.NewPtrInitProducerIDRequest().RequestWith(ctx, client)
	if err != nil {
		return unsequenced, err
	}
	return sequence{producerID: response.ProducerID, epoch: response.ProducerEpoch}, kerr.ErrorForCode(response.ErrorCode)
}

func (w *writer) Run(ctx context.Context) error {
	key := make([]byte, 0, 32)
	for span, ok := w.source.Next(ctx); ok; span, ok = w.source.Next(ctx) {
		topic := w.NextTopic()
		partitions := w.partitions[topic*w.Partitions:][:w.Partitions]
		w.mu.Lock()
		if w.source.Keyed() {
			w.addKeyed(partitions, span, key)
		} else {
			w.addKeyless(partitions, &w.sticky[topic], span)
		}
		w.mu.Unlock()
	}
	return nil
}

func (w *writer) addKeyed(partitions []partitionState, span traffic.Span, key []byte) {
	for i := range span.Count {
		key = w.source.AppendKey(key[:0])
		to := &partitions[partitioner.Murmur2.Sum(key)%uint32(len(partitions))]
		if size := len(key) + w.source.SizeOf(span.At(i)); to.open == nil || to.open.room(w.BatchBytes, size) <= 0 {
			w.finish(to)
			w.begin(to)
		}
		to.open.add(traffic.Span{Stamp: span.At(i), Count: 1}, key)
	}
}

// addKeyless stays on a partition for one batch.
func (w *writer) addKeyless(partitions []partitionState, sticky *int, span traffic.Span) {
	for span.Count > 0 {
		to, size := &partitions[*sticky], w.source.SizeOf(span.Stamp)
		if to.open != nil && to.open.room(w.BatchBytes, size) <= 0 {
			w.finish(to) // This value is longer than the last.
		}
		if to.open == nil {
			*sticky = (*sticky + 1) % len(partitions)
			to = &partitions[*sticky]
			w.begin(to)
		}
		fit := min(span.Count, to.open.room(w.BatchBytes, size))
		if w.source.Varies() {
			fit = 1
		}
		to.open.add(traffic.Span{Stamp: span.Stamp, Count: fit}, nil)
		if span = (traffic.Span{Stamp: span.At(fit), Count: span.Count - fit}); to.open.room(w.BatchBytes, size) <= 0 {
			w.finish(to)
		}
	}
}

func (w *writer) begin(part *partitionState) {
	if last := len(w.spare) - 1; last >= 0 {
		part.open, w.spare = w.spare[last], w.spare[:last]
	} else {
		part.open = new(pendingBatch)
	}
	part.open.reset(w.source, w.tail, time.Now())
	part.open.partition, part.open.tries, part.open.failure, part.open.mayBeWritten = part, 0, nil, false
	w.queue = append(w.queue, part.open)
	if s := w.senders[part.leader]; s != nil && s.idle {
		s.wake()
	}
}

// recycle drops buffers that a hot partition has grown, or each of many cold ones would in time hold such.
func (w *writer) recycle(p *pendingBatch) {
	const spareBytes, spanBytes = 16 << 20, 24
	if cap(p.packed)+cap(p.keys)+spanBytes*cap(p.spans) <= max(4*p.size, spareBytes/len(w.partitions)) {
		w.spare = append(w.spare, p)
	}
}

// finish ends the linger of a batch that is full.
func (w *writer) finish(part *partitionState) {
	if s := w.senders[part.leader]; s != nil && part.open != nil {
		s.wake()
	}
	part.open = nil
}

func (w *writer) Settings() map[string]string {
	return map[string]string{
		"acks": string(w.Acks), "linger": w.Linger.String(), "batch.size": fmt.Sprint(w.BatchBytes), "compression.type": string(w.Compression),
		"enable.idempotence": fmt.Sprint(!w.NoIdempotence), "delivery.timeout": w.DeliveryTimeout.String(), "max.in.flight.requests.per.connection": fmt.Sprint(w.maxInFlight()),
		"max.request.size": fmt.Sprint(w.RequestBytes),
	}
}

func (w *writer) Close() {
	w.stop()
	w.background.Wait()
	w.client.Close()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.DeleteFunc(w.queue, func(p *pendingBatch) bool { w.giveUp(p, kgo.ErrClientClosed); return true })
}
