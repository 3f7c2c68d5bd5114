package topic

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
	"kafkalab/harness/lab"
)

// Read records all that the topic holds, as a pass that check.Log finds by
// name. It first waits for replication to finish, or a record that was
// acknowledged with acks=1 could look lost.
func Read(t *lab.T, topic *Topic, pass string) {
	topic.awaitReplication(t)
	Peek(t, topic, pass)
}

// Peek is Read without the wait: it records what a consumer would see now.
func Peek(t *lab.T, topic *Topic, pass string) { topic.recordPass(t, pass, false) }

// ReadCommitted is Read under read_committed. It also waits until no transaction is open. One that hangs fails the attempt.
func ReadCommitted(t *lab.T, topic *Topic, pass string) {
	topic.awaitReplication(t)
	topic.awaitTransactions(t)
	PeekCommitted(t, topic, pass)
}

// awaitTransactions blames the target only once it has had the time to end every transaction: by a marker that
// it has promised or, where a producer never learned of its end, by the timeout, which Kafka checks every 10 s.
func (topic *Topic) awaitTransactions(t *lab.T) {
	patience, because := attempt.Env(t).Patience(), "every transaction was over"
	if attempt.Env(t).Written.MayBeOpen() {
		patience, because = patience+driver.TransactionTimeout, fmt.Sprint("the last send, with a transaction timeout of ", driver.TransactionTimeout)
	}
	err := await.Until(t.Context(), patience, topic.Settled)
	if _, hangs := errors.AsType[unreadable](err); hangs && topic.replicated(false)(t.Context()) == nil {
		a := (*attempt.Attempt)(t)
		a.Abort(a.Stuck(check.BlameBroker, fmt.Sprintf("a transaction hangs in %s, and holds up every read_committed consumer: %v after %s, %v", topic.label, patience, because, err)))
	}
	t.Reach(topic.label+" has no open transaction", topic.Settled)
}

// PeekCommitted is Peek under read_committed, which ends at the first open transaction.
func PeekCommitted(t *lab.T, topic *Topic, pass string) { topic.recordPass(t, pass, true) }

func (topic *Topic) awaitReplication(t *lab.T) {
	topic.awaitAcknowledged(t)
	t.Reach(topic.label+" is replicated to its end", topic.replicated(false))
}

// showsWithin is how long a target may take to show a record that it has acknowledged. Kafka takes no time.
const showsWithin = 3 * time.Second

// awaitAcknowledged keeps records that are only late from counting as lost. If the log
// stays short of them, that is for the read to show.
func (topic *Topic) awaitAcknowledged(t *lab.T) {
	_ = await.Until(t.Context(), showsWithin, topic.eachPartition(func(ctx context.Context, p admin.Partition) error {
		end, err := topic.admin.End(ctx, p)
		if least := attempt.Env(t).Written.End(driver.Place{Topic: topic.label, Partition: p.Number}); err == nil && end < least {
			err = fmt.Errorf("it ends at %d, and was acknowledged up to %d", end, least)
		}
		return err
	}))
}

func (topic *Topic) recordPass(t *lab.T, pass string, committed bool) {
	var events []history.Event
	t.Reach(topic.label+" is read to its end", func(ctx context.Context) (err error) {
		events, err = topic.scan(ctx, committed)
		return err
	})
	for _, e := range events {
		e.Topic, e.Name, e.ReadCommitted = topic.label, pass, committed
		t.Record(e)
	}
}

// scan reads one partition after the other.
func (topic *Topic) scan(ctx context.Context, committed bool) ([]history.Event, error) {
	partitions, err := topic.admin.Partitions(ctx, topic.name)
	if err != nil {
		return nil, err
	}
	var events []history.Event
	ranges := historyfile.Ranges{Emit: func(e history.Event) { events = append(events, e) }}
	for _, p := range partitions {
		p.Committed = committed
		read, err := topic.admin.Read(ctx, p, func(r driver.Record) {
			ranges.Add(history.Event{
				Type: history.Read, Partition: r.Partition, Offset: r.Offset,
				ID: payload.ID(r.Value), Key: payload.Key(r.Key), Tombstone: r.Value == nil,
			})
		})
		if err != nil {
			return nil, err
		}
		ranges.Flush()
		events = append(events, history.Event{Type: history.ReadEnd, Partition: p.Number, Offset: read.End})
	}
	return events, nil
}

// Weigh reads a topic as it lies in the log, and measures its "batches", its
// "stored_bytes", its "value_bytes" and a "checksum" of its values in any order.
func Weigh(t *lab.T, topic *Topic) {
	var batches, stored, values int64
	var checksum uint32
	t.Reach(topic.label+" is read to its end", topic.eachPartition(func(ctx context.Context, p admin.Partition) error {
		if p.Number == 0 { // Each try starts over.
			batches, stored, values, checksum = 0, 0, 0, 0
		}
		read, err := topic.admin.Read(ctx, p, func(r driver.Record) {
			values += int64(len(r.Value))
			checksum += crc32.ChecksumIEEE(r.Value)
		})
		batches, stored = batches+read.Batches, stored+read.StoredBytes
		return err
	}))
	t.Measure("batches", float64(batches))
	t.Measure("stored_bytes", float64(stored))
	t.Measure("value_bytes", float64(values))
	t.Measure("checksum", float64(checksum))
}
