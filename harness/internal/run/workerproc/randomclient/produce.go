package randomclient

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
)

const (
	// reopenAfter keeps a client that cannot open from spinning.
	reopenAfter = 200 * time.Millisecond
	// mostOpen bounds the sends that pile up behind a partition with no leader.
	mostOpen = 500
)

type producer struct {
	*actor
	driver.Producer
	open sync.WaitGroup
	// unended counts the open sends, and failures those that failed.
	unended, failures atomic.Int64
	// txn names the open transaction, and begun counts them.
	txn   string
	begun int
}

// produce opens one producer after another, until one has written something after the faults.
func (c *Client) produce(ctx context.Context, d dice) {
	for done := false; !done; {
		if !d.pause(ctx, reopenAfter) {
			return
		}
		a, settings := c.newActor("producer", d), c.Producer
		settings.TransactionalID = a.pickID(c.ProducerIDs)
		opened, err := c.Library.NewProducer(a.connection(), settings)
		if a.failed(err) {
			continue
		}
		p := &producer{actor: a, Producer: opened}
		done = p.connect(ctx) && p.run(ctx)
		p.open.Wait()
		p.Close()
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	c.Report(history.Event{Type: history.Mark, Name: Quiet, Actor: c.Name})
}

func (a *actor) pickID(ids []string) string {
	switch {
	case len(ids) == 0:
		return ""
	case !a.finishing() && a.chance(0.1):
		return ids[a.IntN(len(ids))]
	default:
		return ids[0]
	}
}

func (p *producer) connect(ctx context.Context) bool { return !p.failed(p.Connect(ctx, p.topic())) }

// run is true if it ends with a success that began after the faults.
func (p *producer) run(ctx context.Context) bool {
	for goOn := p.lifetime(ctx); goOn(); p.pause(ctx, 80*time.Millisecond) {
		last := p.finishing()
		if len(p.ProducerIDs) > 0 {
			if !p.begin() {
				return false
			}
			if committed, usable := p.transact(ctx, 1+p.IntN(4), nil); !usable || committed && last {
				return usable
			}
			continue
		}
		if last || p.unended.Load() > mostOpen {
			p.open.Wait()
		}
		if p.failures.Swap(0) > 0 && (last || p.chance(0.5)) {
			return false
		}
		for range 1 + p.IntN(4) {
			p.send(ctx)
		}
		if last {
			p.open.Wait()
			return p.failures.Load() == 0
		}
	}
	return false
}

func (p *producer) send(ctx context.Context) {
	id := int64(p.Life)*idsInALife + p.records.Add(1)
	e := history.Event{Type: history.SendStart, Topic: p.topic(), ID: id, Key: payload.Key(Key(id)), Txn: p.txn, Start: p.Now()}
	p.report(e)
	p.open.Add(1)
	p.unended.Add(1)
	p.Send(ctx, driver.Record{Topic: p.topic(), Key: Key(id), Value: []byte(Value(id))}, func(receipt driver.Receipt) {
		defer p.open.Done()
		e.Type = history.Send
		p.report(receipt.Ends(e, p.Script.Producer))
		if p.unended.Add(-1); receipt.Err != nil {
			p.failures.Add(1)
			p.endIfLacking(receipt.Err)
		}
	})
}

func (p *producer) begin() bool {
	p.begun++
	p.txn = fmt.Sprintf("%s/%d", p.name, p.begun)
	return !p.failed(p.Begin())
}

// transact sends some records in the open transaction, and ends it. A producer that
// does not know how that went is not usable. The offsets are those that a commit includes.
func (p *producer) transact(ctx context.Context, records int, offsets map[driver.Place]int64) (committed, usable bool) {
	for range records {
		p.send(ctx)
		p.pause(ctx, 30*time.Millisecond)
	}
	p.open.Wait()
	if records > 0 {
		p.pause(ctx, 200*time.Millisecond) // An application works on, and faults then meet a transaction that has written.
	}
	commit := p.failures.Swap(0) == 0 && (p.finishing() || p.chance(0.6))
	e := history.Event{Type: history.Transaction, Name: "abort", Txn: p.txn, Start: p.Now(), Status: history.Unknown}
	if !commit {
		offsets = nil
	} else {
		e.Name = "commit"
	}
	// First as unknown, because the process may be killed before it can tell.
	p.report(e)
	p.reportCommit(e, offsets)
	receipt := p.End(ctx, commit)
	e = receipt.Ends(e, p.Script.Producer)
	p.report(e)
	p.reportCommit(e, offsets)
	p.endIfLacking(receipt.Err)
	return commit && receipt.Err == nil, e.Status != history.Unknown
}

// reportCommit gives each partition an event, which is as the request's own.
func (a *actor) reportCommit(request history.Event, offsets map[driver.Place]int64) {
	for at, offset := range offsets {
		a.report(history.Event{
			Type: history.Commit, Group: Group, Topic: at.Topic, Partition: at.Partition, Offset: offset,
			Txn: request.Txn, Start: request.Start, Status: request.Status, Error: request.Error,
		})
	}
}
