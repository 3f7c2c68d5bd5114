package workerproc

import (
	"context"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
	"kafkalab/harness/lab"
)

// processNext is false if there is no record in hand.
func (m *member) processNext(ctx context.Context) bool {
	m.busy.Lock()
	defer m.busy.Unlock()
	r, ok := m.inHand.take()
	if !ok {
		return false
	}
	exitOn(m.gaveUp(m.output.begin()))
	m.work()
	hold := func() {
		m.report(history.Event{Type: history.Hold})
		<-ctx.Done()
	}
	e := history.Event{
		Type: history.Process, Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, ID: payload.ID(r.Value),
		Key: payload.Key(r.Key), Tombstone: r.Value == nil, ReadCommitted: m.job.Membership.ReadCommitted, Txn: m.output.txn,
	}
	err := m.handler(&lab.Call{
		ID: e.ID, Partition: r.Partition, Key: r.Key, Value: r.Value, Try: m.failures[r.Place()] + 1,
		Args: m.job.Args, Send: m.output.send, Hold: hold,
	})
	if err != nil {
		e.Type, e.Error = history.Stumble, err.Error()
		m.report(e)
		m.goBackTo(r)
		return true
	}
	m.report(e)
	delete(m.failures, r.Place())
	if m.processed++; m.processed == m.job.HoldAfter {
		hold()
	}
	m.reportError(m.consumer.Processed(r))
	if !m.job.CommitFirst {
		m.batch.add(r)
	}
	return true
}

// goBackTo has the record fetched again, so that the member's other partitions go on meanwhile.
func (m *member) goBackTo(r driver.Record) {
	m.failures[r.Place()]++
	m.inHand.drop(r.Place())
	m.reportError(m.consumer.Rewind(r.Place(), r.Offset))
}

// work sleeps for one record's time. A loaded machine wakes it late, and the
// next sleeps make up for that, so that the stated time holds on average.
func (m *member) work() {
	began := time.Now()
	time.Sleep(m.job.Work - m.overslept)
	m.overslept = min(m.overslept+time.Since(began)-m.job.Work, 5*m.job.Work)
}
