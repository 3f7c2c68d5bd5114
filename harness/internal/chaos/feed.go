package chaos

import (
	"context"
	"fmt"
	"sync/atomic"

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
	// via is the T that the producer connects with.
	via      *lab.T
	producer *sender.Sender
	// sent is the next id. ended equals it once every send has ended.
	sent, ended atomic.Int64
	// stale means that the topic has grown, which a running producer would notice only minutes later.
	stale atomic.Bool
}

func (r *trial) newFeed() *feed {
	f := &feed{trial: r, via: r.routed(faults.Load, string(faults.Load))}
	f.sent.Store(scenario.FirstID)
	f.ended.Store(scenario.FirstID)
	f.connect()
	return f
}

func (f *feed) connect() {
	f.producer = sender.Connect(f.via, f.env.Library, f.input.Name(), f.Load.Producer)
}

// sendRound sends a record for each of enough keys to reach every partition.
func (f *feed) sendRound() {
	const leastRecords, recordsForEachPartition = 20, 8
	for range max(leastRecords, recordsForEachPartition*f.Topic.Partitions) {
		f.send()
	}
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
		f.send()
	}
}

func (f *feed) send() {
	id := f.sent.Load()
	record, settings := driver.Record{Topic: f.input.Name(), Key: f.records.Key(id), Value: f.records.Value(id)}, f.producer.Resolved
	f.t.Must(f.env.Spend(int64(len(record.Key) + len(record.Value))))
	f.tracker.sending(f.sent.Add(1))
	f.producer.Send(f.t.Context(), record, func(receipt driver.Receipt) {
		f.tracker.sendEnded(id, receipt, settings)
		f.ended.Add(1)
	})
}

func (f *feed) awaitReceipts() {
	f.t.Reach("every send has ended", func(context.Context) error {
		if sent, ended := f.sent.Load(), f.ended.Load(); ended < sent {
			return fmt.Errorf("%d have not", sent-ended)
		}
		return nil
	})
}
