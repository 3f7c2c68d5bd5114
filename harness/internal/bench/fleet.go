package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/lab"
)

// trialBase is what a trial has wherever its clients run.
type trialBase struct {
	t *lab.T
	Workload
	clock    traffic.Clock
	schedule traffic.Schedule
}

func newTrialBase(t *lab.T, w Workload) *trialBase {
	s := &trialBase{t: t, Workload: w, clock: traffic.NewClock(t.Now())}
	s.schedule.EndAt(traffic.Never)
	return s
}

// fleet is the producers and consumers of one trial, in this process.
type fleet struct {
	*trialBase
	engine traffic.Engine
	// limitReached is set once --max-bytes has refused a record.
	limitReached atomic.Bool

	topics           topics
	sources          []*traffic.Source
	subscriptions    []subscription
	writers, readers clientSet
}

type subscription struct {
	*traffic.Sink
	topics traffic.Topics
	labels []string
	// atLogEnd counts its topics that are known to have been read to the end of their logs.
	atLogEnd int
	// group is empty unless it commits.
	group string
}

// clientSet is clients that start and stop together.
type clientSet struct {
	clients []traffic.Client
	running sync.WaitGroup
	// cancel is nil unless they have been started.
	cancel context.CancelFunc
}

func (c *clientSet) started() bool { return c.cancel != nil }

func (c *clientSet) start(t *lab.T) {
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(t.Context())
	for _, client := range c.clients {
		c.running.Go(func() {
			if err := client.Run(ctx); err != nil && ctx.Err() == nil {
				(*attempt.Attempt)(t).Break(err)
			}
		})
	}
}

// stop leaves the clients able to start again.
func (c *clientSet) stop() {
	if c.started() {
		c.cancel()
	}
	c.cancel = nil
	c.running.Wait()
}

// close may be called again.
func (c *clientSet) close() {
	c.stop()
	var closing sync.WaitGroup
	for _, client := range c.clients {
		closing.Go(client.Close)
	}
	closing.Wait()
	c.clients = nil
}

func (c *clientSet) add(t *lab.T, actor string, client traffic.Client, err error) {
	t.Must(err)
	c.clients = append(c.clients, client)
	if len(c.clients) == 1 {
		t.Record(history.Event{Type: history.Settings, Actor: actor, Settings: client.Settings()})
	}
}

func noteSmallerBatches(t *lab.T, job traffic.Writing, writer traffic.Client) {
	if size, err := strconv.Atoi(writer.Settings()["batch.size"]); err == nil && size < job.BatchBytes {
		noteCaveat(t, fmt.Sprintf("The lab lowered batch.size from %d to %d, so that the client's buffer.memory has room for a few batches of each partition.", job.BatchBytes, size))
	}
}

// newFleet connects the producers.
func newFleet(t *lab.T, w Workload, engine traffic.Engine, made topics) *fleet {
	r, f := attempt.Env(t), &fleet{trialBase: newTrialBase(t, w), engine: engine, topics: made}
	// After the topics' own cleanups, so that it runs before them.
	t.Cleanup(func(context.Context) error { f.close(); return nil })
	values := w.values(r.Seed)
	for _, to := range f.topics {
		first, numbered := len(f.sources), traffic.NewTopics(int(w.Part.FirstPartition)+w.Partitions, to.Names...)
		for producer := range w.Producers {
			source, err := traffic.NewSource(f.plan(r, producer, values))
			t.Must(err)
			f.sources = append(f.sources, source)
			job := w.writing(numbered, producer)
			writer, err := engine.NewWriter(t.Context(), r.Route(), job, source)
			f.writers.add(t, "producers", writer, err)
			if len(f.sources) == 1 {
				noteSmallerBatches(t, job, writer)
			}
		}
		for i := range w.activeSubscriptions() {
			s := subscription{Sink: traffic.NewSink(f.clock, f.sources[first:], numbered.Numbers()), topics: numbered, labels: to.Labels}
			if to.Groups != nil {
				s.group = to.Groups[i]
			}
			f.subscriptions = append(f.subscriptions, s)
		}
	}
	for _, writer := range f.writers.clients {
		if late, ok := writer.(traffic.Latecomer); ok {
			t.Reach("the producers can send", late.Ready)
		}
	}
	return f
}

// plan gives the next producer its share.
func (f *fleet) plan(r *env.Env, producer int, values traffic.Values) traffic.Plan {
	nth, of := int64(len(f.sources)), int64(len(f.topics)*f.Producers)
	plan := traffic.Plan{
		Clock: f.clock, Schedule: &f.schedule, Producer: f.Part.FirstProducer + producer, Seed: r.Seed + nth, Values: values, Keys: f.Keys, FirstKey: f.Part.FirstKey, HeaderBytes: f.Headers * headerBytes,
		Rate: f.Rate / float64(of), Phase: (float64(nth) + f.Part.Phase) / float64(of), Records: math.MaxInt64, Window: f.window(int(of)),
		Spend: func(bytes int64) bool {
			if r.Spend(bytes) != nil {
				f.limitReached.Store(true)
				return false
			}
			return true
		},
	}
	if f.Records > 0 {
		plan.Records = (f.Records + of - 1 - nth) / of
	}
	return plan
}

func (f *fleet) startReaders() {
	if len(f.readers.clients) == 0 {
		f.connectReaders()
	}
	f.readers.start(f.t)
}

// connectReaders deals each subscription's partitions out among its consumers.
func (f *fleet) connectReaders() {
	for _, s := range f.subscriptions {
		shares := make([][]int32, f.activeConsumers())
		for i, partition := range f.numbers(s) {
			shares[i%len(shares)] = append(shares[i%len(shares)], partition)
		}
		for _, share := range shares {
			job := traffic.Reading{Topics: s.topics, Partitions: share, Group: s.group, Joins: f.joins(), ReadCommitted: f.Transaction > 0}
			reader, err := f.engine.NewReader(f.t.Context(), attempt.Env(f.t).Route(), job, s.Sink)
			f.readers.add(f.t, "consumers", reader, err)
		}
	}
}

// numbers lists the partitions that a subscription is to read here.
func (f *fleet) numbers(s subscription) (numbers []int32) {
	for topic := range s.topics.Names {
		for partition := range int32(f.Partitions) {
			numbers = append(numbers, s.topics.NumberAt(topic, f.Part.FirstPartition+partition))
		}
	}
	return numbers
}

// worst sums a count over the topics, each time from the subscription with the highest: they all read the same log.
func (f *fleet) worst(count func(subscription) int64) (sum int64) {
	for readers := range slices.Chunk(f.subscriptions, f.Subscriptions) {
		var highest int64
		for _, s := range readers {
			highest = max(highest, count(s))
		}
		sum += highest
	}
	return sum
}

// totals is the whole fleet's tally. Its times are the latest, or the shortest wait.
type totals struct {
	traffic.Sent
	// Distinct is summed over the subscriptions, and Last is when any of them last read.
	Distinct int64
	Last     time.Duration
}

// confirmed is the records that were acknowledged, with those of the warm-up.
func (t totals) confirmed() int64 { return t.Ended - t.Rejected - t.Unknown }

// warmUps is the records that were sent in the warm-up.
func (t totals) warmUps() int64 { return t.Total - t.Measured }

// noTotals is what to add the first tally to.
var noTotals = totals{Sent: traffic.Sent{Waited: traffic.Never}}

func (t *totals) add(s totals) {
	t.Due, t.Total, t.Ended, t.Measured = t.Due+s.Due, t.Total+s.Total, t.Ended+s.Ended, t.Measured+s.Measured
	t.Acked, t.Rejected, t.Unknown = t.Acked+s.Acked, t.Rejected+s.Rejected, t.Unknown+s.Unknown
	t.AckedBytes += s.AckedBytes
	t.LastAck, t.Throttled = max(t.LastAck, s.LastAck), max(t.Throttled, s.Throttled)
	t.Waited, t.Worked = min(t.Waited, s.Waited), max(t.Worked, s.Worked)
	t.Distinct, t.Last = t.Distinct+s.Distinct, max(t.Last, s.Last)
}

func (f *fleet) totals() totals {
	sum := noTotals
	for _, source := range f.sources {
		sum.add(totals{Sent: source.Sent()})
	}
	for _, s := range f.subscriptions {
		r := s.Received()
		sum.Distinct, sum.Last = sum.Distinct+r.Distinct, max(sum.Last, r.Last)
	}
	return sum
}

func (f *fleet) close() {
	f.writers.close()
	f.readers.close()
	for _, source := range f.sources {
		source.Close()
	}
	f.sources, f.subscriptions = nil, nil
}
