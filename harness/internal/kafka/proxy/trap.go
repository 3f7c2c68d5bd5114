package proxy

import (
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Trap catches one request before the broker sees it, and holds it
// and all that follows on its connection until it is told what to do.
type Trap struct {
	proxy *Proxy
	api   kmsg.Key
	// ofPeers means that it is for a node's request, and not a client's.
	ofPeers bool
	// toPass is how many more requests go by first. The proxy's mutex guards it.
	toPass int
	// offeredAtCatch is what the proxy's count of such requests was, with the caught one. The same mutex guards it.
	offeredAtCatch int
	decided        chan frame

	mu           sync.Mutex
	pipe         *pipe
	caught       *exchange
	released     bool
	dropResponse bool
	answered     bool
	code         int16
}

// ErrNotCaught means that the request has not come yet.
var ErrNotCaught = errors.New("the request has not come")

// Catch sets a trap for the clients' nth request of an API from now, counting from 1.
func (p *Proxy) Catch(api kmsg.Key, nth int) *Trap { return p.set(&Trap{api: api, toPass: nth - 1}) }

// CatchPeer sets a trap for the next request of an API that one node sends another.
func (p *Proxy) CatchPeer(api kmsg.Key) *Trap { return p.set(&Trap{api: api, ofPeers: true}) }

func (p *Proxy) set(t *Trap) *Trap {
	t.proxy, t.decided = p, make(chan frame, 1)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = append(p.traps, t)
	return t
}

// Remove takes away a trap that nobody will attend to, and lets go what it has caught.
func (t *Trap) Remove() {
	t.proxy.mu.Lock()
	t.proxy.traps = slices.DeleteFunc(t.proxy.traps, func(other *Trap) bool { return other == t })
	t.proxy.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.released {
		t.release(nil)
	}
}

// sprung counts a request against every trap, and returns the one that it springs.
func (p *Proxy) sprung(api kmsg.Key, ofPeer bool) (sprung *Trap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.traps {
		if t.api != api || t.ofPeers != ofPeer {
			continue
		}
		if t.toPass--; t.toPass < 0 && sprung == nil {
			sprung = t
		}
	}
	p.offered[api]++
	if sprung != nil {
		sprung.offeredAtCatch = p.offered[api]
	}
	p.traps = slices.DeleteFunc(p.traps, func(t *Trap) bool { return t == sprung })
	return sprung
}

// offerToTraps returns once the request may go on. It is false if the pipe ended first.
func (c *pipe) offerToTraps(x *exchange) bool {
	if x.unanswered {
		return true
	}
	if c.route.ForPeers {
		if _, unknown := x.emptyResponse(); unknown != nil {
			return true // A newer broker's answer could not be read.
		}
	}
	if x.trap = c.proxy.sprung(x.api, c.route.ForPeers); x.trap == nil {
		return true
	}
	x.trap.mu.Lock()
	x.trap.pipe, x.trap.caught = c, x
	x.trap.mu.Unlock()
	select {
	case x.answer = <-x.trap.decided:
		return true
	case <-c.ended.Done():
		return false
	}
}

// settle notes the response's code. One that cannot be read must not pass for a success.
func (t *Trap) settle(response frame) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	decoded, err := t.caught.decodeResponse(response)
	if err == nil {
		t.answered, t.code = true, errorCode(decoded)
	}
	return err
}

func (t *Trap) dropsResponse() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dropResponse
}

// Behind is how many more requests of the same API wait behind the caught one.
func (t *Trap) Behind() (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.caught == nil {
		return 0, ErrNotCaught
	}
	t.pipe.mu.Lock()
	defer t.pipe.mu.Unlock()
	return t.pipe.arrived[t.api] - t.caught.number, nil
}

// Overtaken says whether another request of the same API has come, on another connection, since this one was caught.
func (t *Trap) Overtaken() bool {
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	return t.offeredAtCatch > 0 && t.proxy.offered[t.api] > t.offeredAtCatch
}

// Disconnect closes the client's side only, so that the request can still reach the broker.
func (t *Trap) Disconnect() error {
	return t.act(func() error {
		_ = t.pipe.caller.Close() // It may have ended by itself.
		return nil
	})
}

// DisconnectOthers closes the client's side of every connection but the caught request's.
func (t *Trap) DisconnectOthers() error {
	return t.act(func() error {
		p := t.pipe.proxy
		p.mu.Lock()
		defer p.mu.Unlock()
		for other := range p.pipes {
			if other != t.pipe {
				_ = other.caller.Close() // It may have ended by itself.
			}
		}
		return nil
	})
}

// Drop ends the request's connection. The broker never sees the request.
func (t *Trap) Drop() error { return t.act(func() error { t.pipe.end(); return nil }) }

// Forward lets the request go on.
func (t *Trap) Forward() error { return t.act(func() error { t.release(nil); return nil }) }

// DropResponse lets the request go on, and closes the connection in place of its response.
func (t *Trap) DropResponse() error {
	return t.act(func() error {
		t.dropResponse = true
		t.release(nil)
		return nil
	})
}

// Refuse answers with an error code. The broker never sees the request.
func (t *Trap) Refuse(code int16) error {
	return t.act(func() error {
		refusal, err := t.caught.refusal(t.caught.frame, code)
		if err == nil {
			t.release(refusal)
		}
		return err
	})
}

// Answer is the error code in the response, once there has been one: the proof that the trap took effect.
func (t *Trap) Answer() (code int16, answered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.code, t.answered
}

// Lost says whether the caught request's connection has ended with no response, as when its broker was killed.
func (t *Trap) Lost() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.caught != nil && !t.answered && t.pipe.ended.Err() != nil
}

func (t *Trap) act(action func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.caught == nil:
		return ErrNotCaught
	case t.released:
		return errors.New("the request was let go already")
	default:
		return action()
	}
}

func (t *Trap) release(answer frame) {
	t.released = true
	t.decided <- answer
}
