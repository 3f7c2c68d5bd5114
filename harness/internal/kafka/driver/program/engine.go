package program

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

// Engine runs a benchmark's clients in the Java driver, each in a JVM of its own. The loops over records
// are there: the lab says which are due, and hears which were confirmed or read, a span at a time.
type Engine struct{ *Library }

// load is what a producer makes its records of.
type load struct {
	Values  [][]byte        `json:"values"`
	Headers []driver.Header `json:"headers"`
}

// span is some records that are due. Value is the first one's place in the pool.
type span struct {
	Topic string   `json:"topic"`
	ID    int64    `json:"id"`
	Due   int64    `json:"due"`
	Count int      `json:"count"`
	Value int      `json:"value"`
	Keys  []string `json:"keys,omitempty"`
	// Partitions has each record's, unless the client chooses them.
	Partitions []int32 `json:"partitions,omitempty"`
}

type failedSend struct {
	failure
	Index int `json:"index"`
}

type writer struct {
	*producer
	job    traffic.Writing
	source *traffic.Source
}

// NewWriter connects a benchmark's producer.
func (e Engine) NewWriter(ctx context.Context, to driver.Connection, job traffic.Writing, source *traffic.Source) (traffic.Client, error) {
	// Records without a key stay on one partition until its batch is full.
	partitions := len(job.Topics.Names) * int(min(uint64(job.Partitions), max(source.KeyCount(), 1)))
	settings := e.producerSettings(job.Producer, driver.Connection{}).With(driver.Settings{
		"batch.size": fmt.Sprint(e.fitBatch(job.BatchBytes, partitions)), "max.request.size": fmt.Sprint(max(job.RequestBytes, job.BatchBytes)),
	})
	opened, err := e.newProducer(to, request{Settings: settings}, nil)
	if err != nil {
		return nil, err
	}
	w := &writer{producer: opened.(*producer), job: job, source: source}
	if err = w.Connect(ctx, job.Topics.Names[0]); err == nil {
		err = w.call(ctx, request{Op: "load", Load: &load{source.Pool(), append([]driver.Header{}, job.Headers...)}}).Error.err()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *writer) Run(ctx context.Context) error {
	w.source.SendAll(ctx, w.job.Transaction, w)
	return nil
}

func (w *writer) Hand(records traffic.Span) {
	due := &span{
		Topic: w.job.Topics.Names[w.job.NextTopic()], ID: int64(records.ID), Due: int64(records.Due), Count: records.Count, Value: w.source.PlaceInPool(records.Stamp),
	}
	for range records.Count {
		var key []byte
		if w.source.Keyed() {
			key = w.source.AppendKey(nil)
			due.Keys = append(due.Keys, string(key))
		}
		if w.job.Confined {
			due.Partitions = append(due.Partitions, w.job.Confine(key, records.Due))
		}
	}
	w.ask(context.Background(), request{Op: "span", Client: w.number, Span: due}, func(a answer) {
		switch {
		case w.job.Transaction > 0: // Java refuses to commit one in which a send has failed.
		case a.Error != nil:
			w.source.Failed(a.Error.receipt(), true, records)
		case len(a.Failed) == 0:
			w.source.Acked(records)
		default:
			w.endEach(records, a.Failed)
		}
	})
}

func (w *writer) endEach(records traffic.Span, failed []failedSend) {
	failures := map[int]*failure{}
	for _, send := range failed {
		failures[send.Index] = &send.failure
	}
	for i := range records.Count {
		if one := (traffic.Span{Stamp: records.At(i), Count: 1}); failures[i] == nil {
			w.source.Acked(one)
		} else {
			w.source.Failed(failures[i].receipt(), true, one)
		}
	}
}

func (w *writer) Commit() driver.Receipt { return w.End(context.Background(), true) }

type reader struct {
	*consumer
	job  traffic.Reading
	sink *traffic.Sink
}

// NewReader connects a benchmark's consumer.
func (e Engine) NewReader(_ context.Context, to driver.Connection, job traffic.Reading, sink *traffic.Sink) (traffic.Client, error) {
	open := request{Role: driver.Consuming, Topics: job.Topics.Names, Settings: common.With(driver.Settings{
		// The driver demands a group, even if it is never used. Named after the topic, it has the run's prefix.
		"group.id": cmp.Or(job.Group, job.Topics.Names[0]), "group.protocol": string(cmp.Or(job.Joins, traffic.Classic)), "enable.auto.commit": "false",
		"auto.offset.reset": "earliest", "isolation.level": driver.Isolation(client.Consumer{ReadCommitted: job.ReadCommitted}), "max.poll.records": "10000",
		"fetch.max.wait.ms": millis(driver.FetchWait), "fetch.max.bytes": fmt.Sprint(traffic.FetchBytes), "max.partition.fetch.bytes": fmt.Sprint(traffic.FetchPartitionBytes),
	})}
	if job.Joins == "" {
		for _, number := range job.Partitions {
			at := job.Topics.Place(number)
			open.Offsets = append(open.Offsets, position{Topic: at.Topic, Partition: at.Partition})
		}
	}
	opened, err := e.open(to, open)
	if err != nil {
		return nil, err
	}
	r := &reader{job: job, sink: sink}
	r.consumer = &consumer{remote: opened, listener: r, polled: map[driver.Place]int64{}}
	return r, nil
}

func (r *reader) Assigned(places []driver.Place) { r.sink.Group.Owned.Add(int64(len(places))) }
func (r *reader) Revoked(places []driver.Place)  { r.sink.Group.Revoked(len(places)) }
func (r *reader) Lost(places []driver.Place)     { r.Revoked(places) }

// Run commits between polls, as a Java consumer is for one thread.
func (r *reader) Run(ctx context.Context) error {
	for committed, more := time.Now(), true; more; {
		a := r.throughRebalances(request{Op: "poll", WaitMillis: driver.FetchWait.Milliseconds(), AsRuns: true})
		if err := a.Error.err(); err != nil && (a.Error.Fatal || await.IsFinal(err)) {
			return err
		}
		for topic, runs := range a.Runs {
			r.see(topic, runs)
		}
		more = ctx.Err() == nil
		if r.job.Group != "" && len(r.polled) > 0 && (!more || time.Since(committed) > traffic.CommitInterval) {
			r.sink.Group.Time(func() error { return r.Commit(r.polled) })
			clear(r.polled)
			committed = time.Now()
		}
	}
	return nil
}

func (r *reader) see(topic string, runs [][6]int64) {
	r.sink.Begin()
	defer r.sink.End()
	for _, run := range runs {
		partition, offset, size := r.job.Topics.Number(topic, int32(run[0])), run[1], int(run[4])
		records := traffic.Span{Stamp: traffic.Stamp{ID: uint64(run[2]), Due: time.Duration(run[3])}, Count: int(run[5])}
		end := offset + int64(records.Count)
		if records.Count > 0 {
			r.reach(r.job.Topics.Place(partition), end)
		}
		for ; records.Count > 0 && r.job.Joins != "" && r.sink.HasRead(partition, offset); offset++ {
			records = traffic.Span{Stamp: records.At(1), Count: records.Count - 1}
		}
		r.sink.SeeAlike(partition, records, size)
		if !r.sink.HasRead(partition, end-1) {
			r.sink.Reached(partition, end)
		}
	}
}
