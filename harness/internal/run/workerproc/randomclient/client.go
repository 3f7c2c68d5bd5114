// Package randomclient is one process of a hunt's workload: a producer and a consumer that act at random.
//
// Every operation ends in the history as done, failed or unknown. After an error, a client does what a careful
// application would: it aborts, reads again, or opens a new client. So whatever the judge finds is not its doing.
package randomclient

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
)

// Script is what the seed does not decide.
type Script struct {
	Seed int64
	// Life counts the round's starts of a process, and keeps their records and actors apart.
	Life       int
	Partitions int
	Producer   client.Producer
	// ProducerIDs and RelayIDs are transactional ids, and empty without transactions. The first of each is
	// the client's own, and the others are those that it may fence.
	ProducerIDs, RelayIDs []string
}

// What the history calls the workload's group, and the mark of a client that will send no more.
const (
	Group = "group"
	Quiet = "quiet"
)

// Client is a script, and the process that runs it.
type Client struct {
	Script
	Name       string
	Library    driver.Library
	Connection driver.Connection
	Membership driver.Membership
	Now        func() time.Duration
	Report     func(history.Event)
	// Finish closes once the faults are over. The producer then stops at its next success, and the consumer stays in the group.
	Finish <-chan struct{}

	records, actors atomic.Int64
	// sending is held by a relay for each transaction that may have records.
	sending sync.Mutex
	end     context.CancelCauseFunc
}

// Run returns once the context ends, or with what the library or the target lacks.
func (c *Client) Run(ctx context.Context) (lack error) {
	own, end := context.WithCancelCause(ctx)
	defer end(nil)
	c.end = end
	var running sync.WaitGroup
	running.Go(func() { c.produce(own, c.random(0)) })
	running.Go(func() { c.consume(own, c.random(1)) })
	if <-own.Done(); ctx.Err() == nil {
		return context.Cause(own)
	}
	running.Wait()
	return nil
}

func (c *Client) random(stream uint64) dice {
	return dice{rand.New(rand.NewPCG(uint64(c.Seed), uint64(c.Life)<<1|stream))}
}

func (c *Client) finishing() bool {
	select {
	case <-c.Finish:
		return true
	default:
		return false
	}
}

func (c *Client) topic() string { return c.Membership.Topics[0] }

// actor is one producer or consumer, from its opening to its closing.
type actor struct {
	*Client
	dice
	name string
}

func (c *Client) newActor(role string, d dice) *actor {
	return &actor{Client: c, dice: d, name: fmt.Sprintf("%s/%s-%d.%d", c.Name, role, c.Life, c.actors.Add(1))}
}

func (a *actor) report(e history.Event) {
	e.Actor = a.name
	a.Report(e)
}

func (a *actor) connection() driver.Connection {
	return a.Connection.Reporting(func(text string, count int64) {
		a.report(history.Event{Type: history.Retry, Error: text, Count: count})
	})
}

// failed reports an error, if there is one.
func (a *actor) failed(err error) bool {
	if err != nil {
		a.report(history.Event{Type: history.ClientError, Error: err.Error()})
		a.endIfLacking(err)
	}
	return err != nil
}

func (a *actor) endIfLacking(err error) {
	if isLack(err) {
		a.end(err)
	}
}

func isLack(err error) bool {
	_, lacking := errors.AsType[driver.Lack](err)
	fatal, _ := errors.AsType[driver.Fatal](err)
	return lacking || fatal.Unsupported
}

// lifetime draws how long an actor stays open. While the result is true, it goes on.
func (a *actor) lifetime(ctx context.Context) func() bool {
	const mean = 5 * time.Second
	until := a.Now() + time.Duration(a.ExpFloat64()*float64(mean))
	return func() bool { return ctx.Err() == nil && (a.finishing() || a.Now() < until) }
}

// dice are for one goroutine.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) pause(ctx context.Context, most time.Duration) bool {
	return await.Sleep(ctx, time.Duration(d.Int64N(int64(most))))
}

// idsInALife is more than a process can send in the longest round.
const idsInALife = 1_000_000

// Key is nil for some records.
func Key(id int64) []byte {
	const keys = 24
	if n := id % (keys + 1); n < keys {
		return fmt.Append(nil, "k", n)
	}
	return nil
}

// Value is a record's number and a checksum of it, so that any reader can tell one that was changed.
func Value(id int64) string {
	return fmt.Sprintf("%d %08x", id, crc32.ChecksumIEEE(fmt.Append(nil, id)))
}
