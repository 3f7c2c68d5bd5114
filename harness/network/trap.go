package network

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/proxy"
	"kafkalab/harness/lab"
)

// Trap catches one request on a link before the broker sees it. The request,
// and all behind it on its connection, wait until the experiment decides its
// fate. Forward, DropResponse and Refuse first wait for the request to come,
// and return once it has been answered.
type Trap struct {
	t      *lab.T
	api    API
	trap   *proxy.Trap
	victim string
	// caught is when the experiment first knew of the request.
	caught time.Duration
}

// Catch sets a trap for the nth request of an API from now, counting from 1.
func Catch(t *lab.T, link *Link, api API, nth int) *Trap {
	return &Trap{t: t, api: api, trap: link.proxy.Catch(kmsg.Key(api), nth), victim: fmt.Sprintf("%s, %s %d", link.name, api, nth)}
}

// CatchBetweenBrokers sets a trap for the next request of an API that one node sends another. It needs lab.Cut in Needs.Faults.
func CatchBetweenBrokers(t *lab.T, api API) *Trap {
	return &Trap{t: t, api: api, trap: Path{}.proxy(t).CatchPeer(kmsg.Key(api)), victim: fmt.Sprintf("the brokers, %s 1", api)}
}

// Caught holds once the request is in the trap.
func (p *Trap) Caught(context.Context) error {
	_, err := p.trap.Behind()
	if err == nil && p.caught == 0 {
		p.caught = p.t.Now()
	}
	return err
}

// Followed holds once another request of the same API waits behind the caught one.
func (p *Trap) Followed(ctx context.Context) error {
	if err := p.Caught(ctx); err != nil {
		return err
	}
	if behind, _ := p.trap.Behind(); behind == 0 {
		return fmt.Errorf("no second %s has come", p.api)
	}
	return nil
}

// AwaitFollower waits for Followed, but for no longer than a client needs to send another request if it is going to.
func (p *Trap) AwaitFollower(atMost time.Duration) {
	p.awaitCatch()
	began := p.t.Now()
	p.t.Reach(fmt.Sprint("another ", p.api, " is in flight behind it, or kept back"), func(ctx context.Context) error {
		if p.t.Now()-began > atMost {
			return nil
		}
		return p.Followed(ctx)
	})
}

// Disconnect closes the client's connection, so that it tries again on another.
// The request stays in the trap, like a packet that is delayed in the network.
func (p *Trap) Disconnect() {
	p.awaitCatch()
	p.t.Must(p.trap.Disconnect())
	p.record("disconnect", 0)
}

// AwaitSuccessor waits until another request of the same API has passed the caught one, but for no longer than that.
func (p *Trap) AwaitSuccessor(atMost time.Duration) {
	const interval = 5 * time.Millisecond
	for until := p.t.Now() + atMost; !p.trap.Overtaken() && p.t.Now() < until; {
		p.t.Elapse(interval)
	}
}

// DisconnectOthers closes every connection on the link but the one that the request came on.
func (p *Trap) DisconnectOthers() {
	p.awaitCatch()
	p.t.Must(p.trap.DisconnectOthers())
}

// Forward lets the request reach the broker. The history has a fault called "hold", with the broker's code.
func (p *Trap) Forward() { p.release("hold", p.trap.Forward) }

// DropResponse lets the broker act on the request, and closes the connection in
// place of its response. The fault is called "drop-response", and has the broker's code.
func (p *Trap) DropResponse() { p.release("drop-response", p.trap.DropResponse) }

// Drop keeps the request unanswered for a time, and then closes its connection. The broker never sees it. The fault is called "drop-request".
func (p *Trap) Drop(after time.Duration) {
	p.awaitCatch()
	p.t.Elapse(after)
	p.t.Must(p.trap.Drop())
	p.record("drop-request", 0)
}

// Refuse answers with one of Kafka's error codes, and the broker never sees the
// request. The fault is called "refuse".
func (p *Trap) Refuse(code int16) { p.release("refuse", func() error { return p.trap.Refuse(code) }) }

// Accepted says whether the request has been answered without an error.
func (p *Trap) Accepted() bool {
	code, answered := p.trap.Answer()
	return answered && code == 0
}

func (p *Trap) awaitCatch() {
	defer func() {
		if p.caught == 0 {
			p.trap.Remove() // The wait has run out, and a request that came now would be held for good.
		}
	}()
	p.t.Reach(fmt.Sprint("the ", p.api, " is caught"), p.Caught)
}

// DropNextResponse drops the response to the next request of an API that gets one. If a request's connection
// ends first, as when another fault kills its broker, the client's next one is caught in its place.
func DropNextResponse(t *lab.T, link *Link, api API) {
	for answered := false; !answered; {
		trap := Catch(t, link, api, 1)
		answered = trap.tryRelease("drop-response", trap.trap.DropResponse)
	}
}

func (p *Trap) release(name string, how func() error) {
	if !p.tryRelease(name, how) {
		(*attempt.Attempt)(p.t).Abort(attempt.Ending{Status: history.Unreached, Reason: "the connection of " + p.victim + " ended before its response came"})
	}
}

func (p *Trap) tryRelease(name string, how func() error) (answered bool) {
	p.awaitCatch()
	p.t.Must(how())
	var code int16
	p.t.Reach(fmt.Sprint("the ", p.api, " is answered"), func(context.Context) error {
		if code, answered = p.trap.Answer(); !answered && !p.trap.Lost() {
			return fmt.Errorf("%s has no response", p.victim)
		}
		return nil
	})
	if answered {
		p.record(name, code)
	}
	return answered
}

func (p *Trap) record(fault string, code int16) {
	p.t.Record(history.Event{Type: history.Fault, Name: fault, Actor: p.victim, Start: p.caught, Count: 1, Code: code})
}
