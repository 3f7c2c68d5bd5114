package chaos

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/sender"
	"kafkalab/harness/lab"
)

// feed sends the load. One goroutine at a time may use it, but any may set stale.
type feed struct {
	*trial
	// deliver hands a record over, and tells done how that ended, as the fields of a send.
	deliver func(r scenario.Record, done func(history.Event))
	// via is the T that the producer connects with.
	via *lab.T
	// sent is the next id, and open counts the sends that have not ended.
	sent, open atomic.Int64
	// stale means that the topic has grown, which a running producer would notice only minutes later.
	stale      atomic.Bool
	hasDropped bool
	// nextRound is when sendRound may send again: a pause after it last did.
	nextRound, pause time.Duration
}

func (r *trial) newFeed() *feed {
	f := &feed{trial: r, via: r.routed(faults.Load, string(faults.Load))}
	f.sent.Store(scenario.FirstID)
	f.connect()
	return f
}

func (f *feed) connect() {
	if f.Load.Direct() {
		f.deliver = f.toApp()
		return
	}
	partitions := 0
	for _, input := range f.inputs {
		partitions += input.Partitions()
	}
	producer := sender.Connect(f.via, f.env.Library, f.inputs[0].Name(), partitions, f.Load.Producer)
	f.deliver = func(r scenario.Record, done func(history.Event)) {
		input := f.inputs[r.Input]
		producer.Send(f.t.Context(), driver.Record{Topic: input.Name(), Key: r.Key, Value: r.Value, Headers: r.Headers}, func(receipt driver.Receipt) {
			if f.watch != nil && receipt.Err == nil && !r.Exempt {
				f.watch.Stored(r.ID, driver.Place{Topic: input.Name(), Partition: receipt.Partition}, receipt.Offset)
			}
			done(receipt.Ends(history.Event{Topic: input.Label()}, producer.Resolved))
		})
	}
}

// fillTables gives each compacted input a record for each key, before the app can look one up.
func (f *feed) fillTables() {
	inputs := f.AllInputs()
	for i, input := range inputs {
		if !input.Compacted() {
			continue
		}
		first := f.sent.Load()
		for n := range input.Keys {
			// In the warm-up, the inputs take turns.
			f.send(first - first%int64(len(inputs)) + int64((n+1)*len(inputs)+i))
		}
	}
	f.awaitReceipts()
}

// sendRound sends records that are not judged, for enough keys to reach every partition.
// Its pauses grow while they wait in a topic, or an app that is slow to start would find minutes of work.
func (f *feed) sendRound() {
	const leastRecords, recordsForEachPartition, longestPause = 20, 8, 15 * time.Second
	if now := f.t.Now(); now >= f.nextRound {
		f.pause = min(max(time.Second, 3*f.pause), longestPause)
		if f.Load.Direct() {
			f.pause = time.Second
		}
		f.nextRound = now + f.pause
		for range max(leastRecords, recordsForEachPartition*f.Topic.Partitions) * len(f.inputs) {
			f.send(f.sent.Load())
		}
	}
}

// endWarmUp returns the load's first id.
func (f *feed) endWarmUp() int64 {
	f.nextRound, f.pause = 0, 0
	if f.Inputs != nil {
		f.sent.Store(max(f.sent.Load(), scenario.FirstAtRates))
	}
	return f.sent.Load()
}

// sendLoad sends each record when it is due, or as soon as the library takes it. It goes on
// past the duration while a fault is late, or that fault would strike an idle system.
func (f *feed) sendLoad(faultsPending func() bool) {
	for n := int64(0); n < f.Records() || faultsPending(); n++ {
		if !await.Sleep(f.t.Context(), f.tracker.due(f.sent.Load())-f.t.Now()) {
			return
		}
		if f.stale.Swap(false) {
			// Two producers at once could reorder a key, and the app would take the blame.
			f.awaitReceipts()
			f.connect()
		}
		f.send(f.sent.Load())
	}
	if f.Load.Idle.For > 0 {
		await.Sleep(f.t.Context(), f.tracker.began+f.Duration-f.t.Now())
	}
}

func (f *feed) send(id int64) {
	record := f.records.Make(id)
	f.t.Must(record.Unfit)
	f.t.Must(f.env.Spend(int64(len(record.Key) + len(record.Value))))
	f.hasDropped = f.hasDropped || record.Dropped
	f.sent.Store(id + 1)
	f.tracker.sending(id + 1)
	f.open.Add(1)
	f.deliver(record, func(send history.Event) {
		defer f.open.Add(-1)
		f.tracker.sendEnded(record, send)
		for _, rule := range f.rules {
			rule.sent(record, send)
		}
	})
}

func (f *feed) awaitReceipts() {
	f.t.Reach("every send has ended", func(context.Context) error {
		if open := f.open.Load(); open > 0 {
			return fmt.Errorf("%d have not", open)
		}
		return nil
	})
}
