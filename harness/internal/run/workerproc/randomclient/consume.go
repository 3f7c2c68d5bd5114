package randomclient

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
)

const pollWait = 100 * time.Millisecond

type consumer struct {
	*actor
	driver.Consumer
	// group is empty for a consumer that was given its partitions.
	group string
	relay bool

	// mu guards what follows. A library may tell of a rebalance on another goroutine.
	mu sync.Mutex
	// next is where to resume in each partition that the consumer owns and has read. For a relay, it is where its open transaction began.
	next map[driver.Place]int64
}

// consume opens one consumer after another. Most subscribe, and the last always does.
func (c *Client) consume(ctx context.Context, d dice) {
	for d.pause(ctx, reopenAfter) {
		r := &consumer{actor: c.newActor("consumer", d), group: Group, next: map[driver.Place]int64{}}
		switch {
		case !c.finishing() && slices.Contains(c.Library.Traits(), client.ManualAssignment) && d.chance(0.25):
			r.assign(ctx)
		case len(c.RelayIDs) > 0:
			r.runRelay(ctx)
		default:
			r.subscribe(ctx)
		}
	}
}

func (r *consumer) open(m driver.Membership) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	r.Consumer, err = r.Library.NewConsumer(r.connection(), m, r)
	return !r.failed(err)
}

func (r *consumer) assign(ctx context.Context) {
	m := r.Membership
	for _, partition := range r.Perm(r.Partitions)[:1+r.IntN(r.Partitions)] {
		m.Assigned = append(m.Assigned, driver.Place{Topic: r.topic(), Partition: int32(partition)})
	}
	if r.group = ""; !r.open(m) {
		return
	}
	defer r.Close()
	r.Assigned(m.Assigned)
	for goOn := r.lifetime(ctx); goOn() && !r.finishing(); r.pause(ctx, 40*time.Millisecond) {
		records, usable := r.poll()
		if r.process(records, ""); !usable {
			return
		}
		r.maybeGoBack(records)
	}
}

func (r *consumer) subscribe(ctx context.Context) {
	if !r.open(r.Membership) {
		return
	}
	defer r.Close()
	for goOn := r.lifetime(ctx); goOn(); r.pause(ctx, 40*time.Millisecond) {
		records, usable := r.poll()
		if r.process(records, ""); !usable {
			return
		}
		r.maybeGoBack(records)
		r.mu.Lock()
		maps.Copy(r.next, after(records))
		if r.chance(0.2) {
			r.commit()
		}
		r.mu.Unlock()
	}
}

// runRelay polls once for each transaction, so that no rebalance comes between a record and its commit.
func (r *consumer) runRelay(ctx context.Context) {
	settings, p := r.Producer, &producer{actor: r.newActor("producer", r.dice)}
	settings.TransactionalID, r.relay = r.pickID(r.RelayIDs), true
	var err error
	if r.Consumer, p.Producer, err = r.Library.NewRelay(r.connection(), r.Membership, r, settings); r.failed(err) {
		return
	}
	defer p.Close()
	defer r.Close()
	usable := p.connect(ctx)
	for goOn := r.lifetime(ctx); usable && goOn(); {
		var records []driver.Record
		if records, usable = r.poll(); usable && len(records) > 0 {
			usable = r.relayOnce(ctx, p, records)
		}
	}
}

func (r *consumer) relayOnce(ctx context.Context, p *producer, records []driver.Record) (usable bool) {
	r.mu.Lock()
	for _, record := range slices.Backward(records) {
		r.next[record.Place()] = record.Offset
	}
	r.mu.Unlock()
	if !p.begin() {
		return false
	}
	r.process(records, p.txn)
	r.sending.Lock()
	sends := r.IntN(3)
	if r.finishing() {
		sends = 0
	}
	committed, usable := p.transact(ctx, sends, after(records))
	r.sending.Unlock()

	// Of a partition that it has given up meanwhile, the next owner reads the records again.
	r.mu.Lock()
	kept := r.next
	r.next = map[driver.Place]int64{}
	r.mu.Unlock()
	if committed || !usable {
		return usable
	}
	for at := range after(records) {
		r.report(history.Event{Type: history.Seek, Group: r.group, Topic: at.Topic, Partition: at.Partition, Offset: kept[at]})
		if offset, owned := kept[at]; owned && !r.rewind(at, offset) {
			return false
		}
	}
	return true
}

func after(records []driver.Record) map[driver.Place]int64 {
	next := map[driver.Place]int64{}
	for _, r := range records {
		next[r.Place()] = r.Offset + 1
	}
	return next
}

func (r *consumer) poll() (_ []driver.Record, usable bool) {
	records, err := r.Poll(pollWait)
	r.failed(err)
	_, fatal := errors.AsType[driver.Fatal](err)
	return records, !fatal
}

func (r *consumer) process(records []driver.Record, txn string) {
	for _, record := range records {
		e := history.Event{
			Type: history.Process, Group: r.group, Topic: record.Topic, Partition: record.Partition, Offset: record.Offset,
			ID: payload.ID(record.Value), Key: payload.Key(record.Key), ReadCommitted: r.Membership.ReadCommitted, Txn: txn,
		}
		if string(record.Value) != Value(e.ID) {
			e.Text = "its value is not the one that was sent"
		}
		r.report(e)
	}
}

func (r *consumer) maybeGoBack(polled []driver.Record) {
	if len(polled) > 0 && !r.finishing() && r.chance(0.02) {
		at, offset := polled[0].Place(), max(polled[0].Offset-r.Int64N(10), 0)
		r.report(history.Event{Type: history.Seek, Group: r.group, Topic: at.Topic, Partition: at.Partition, Offset: offset})
		r.rewind(at, offset)
	}
}

// rewind is false if it failed, or the library cannot seek. A relay then gets back to its last commit by opening a new consumer.
func (r *consumer) rewind(at driver.Place, offset int64) bool {
	err := r.Rewind(at, offset)
	return !isLack(err) && !r.failed(err)
}

// commit needs mu.
func (r *consumer) commit() {
	if len(r.next) == 0 {
		return
	}
	request := history.Event{Start: r.Now(), Status: history.Unknown}
	r.reportCommit(request, r.next)
	// Even a refusal may be that of a retry, whose first try took effect.
	if err := r.Commit(r.next); err != nil {
		request.Error = err.Error()
	} else {
		request.Status = history.Acked
	}
	r.reportCommit(request, r.next)
}

// Assigned, Revoked and Lost make the consumer a driver.Listener.
func (r *consumer) Assigned(places []driver.Place) { r.reportPlaces(history.Assign, places) }

func (r *consumer) Revoked(places []driver.Place) { r.giveUp(history.Revoke, places) }

func (r *consumer) Lost(places []driver.Place) { r.giveUp(history.Lose, places) }

func (r *consumer) giveUp(how history.Type, places []driver.Place) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if how == history.Revoke && len(places) > 0 && !r.relay {
		r.commit()
	}
	for _, place := range places {
		delete(r.next, place)
	}
	r.reportPlaces(how, places)
}

func (r *consumer) reportPlaces(how history.Type, places []driver.Place) {
	e := history.Event{Type: how, Group: r.group, Topic: r.topic()}
	for _, place := range places {
		e.Partitions = append(e.Partitions, place.Partition)
	}
	if len(places) > 0 {
		r.report(e)
	}
}
