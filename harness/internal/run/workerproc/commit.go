package workerproc

import (
	"context"
	"errors"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
)

// batch is the records since the last commit.
type batch struct {
	// first is where each partition's records begin, and next where they end.
	first, next map[driver.Place]int64
	records     int
}

func newBatch() batch { return batch{first: map[driver.Place]int64{}, next: map[driver.Place]int64{}} }

func (b *batch) add(r driver.Record) {
	if _, begun := b.first[r.Place()]; !begun {
		b.first[r.Place()] = r.Offset
	}
	b.next[r.Place()] = r.Offset + 1
	b.records++
}

func (b *batch) forget(places []driver.Place) {
	for _, place := range places {
		delete(b.first, place)
		delete(b.next, place)
	}
}

// commit keeps the offsets if it is refused, as during a rebalance, for the next one.
func (m *member) commit(ctx context.Context) {
	var err error
	switch {
	case m.output.txn != "":
		err = m.output.commit(ctx)
	case m.job.Membership.LibraryCommits || len(m.batch.next) == 0:
		return
	default:
		err = m.consumer.Commit(m.batch.next)
	}
	for at, offset := range m.batch.next {
		e := history.Event{Type: history.Commit, Topic: at.Topic, Partition: at.Partition, Offset: offset}
		if err != nil {
			e.Error = err.Error()
		}
		if _, evicted := errors.AsType[driver.Evicted](err); evicted {
			e.Status = history.Rejected
		}
		m.report(e)
	}
	m.batch.records = 0
	if err != nil && m.job.TransactionalID != "" {
		m.redoBatch()
	}
	if err == nil {
		m.batch = newBatch()
	}
}

// redoBatch follows a transaction that did not commit: its output is gone, so its input must be read again.
func (m *member) redoBatch() {
	for at, offset := range m.batch.first {
		m.inHand.drop(at)
		m.report(history.Event{Type: history.Seek, Topic: at.Topic, Partition: at.Partition, Offset: offset})
		m.reportError(m.consumer.Rewind(at, offset))
	}
	m.batch = newBatch()
}
