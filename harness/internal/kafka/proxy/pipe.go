package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// pipe is one caller's connection, and the proxy's own to the node. Each
// direction has a reader and a carrier, so that frames can arrive, and a side
// can be seen to close, while a fault holds the frame in front.
type pipe struct {
	proxy            *Proxy
	route            Route
	caller, node     net.Conn
	toNode, toCaller *window
	// ended is done once the pipe has ended, and halfClosed as soon as either side has closed.
	ended, halfClosed context.Context
	end               func()

	mu      sync.Mutex
	arrived map[kmsg.Key]int
}

// parcel is a frame on its way.
type parcel struct {
	frame   frame
	arrived time.Time
}

// exchange is a request, and what is to become of its response.
type exchange struct {
	parcel
	header
	// number counts the pipe's requests for this API, from 1.
	number int
	// trap is nil unless the request was caught.
	trap *Trap
	// answer, unless nil, is the proxy's own response.
	answer frame
	// amend, unless nil, changes the response.
	amend func(kmsg.Response)
}

func (p *Proxy) serve(caller, node net.Conn, route Route) {
	ended, end := context.WithCancel(p.ctx)
	halfClosed, sideClosed := context.WithCancel(ended)
	defer sideClosed()
	c := &pipe{
		proxy: p, route: route, caller: caller, node: node, toNode: newWindow(), toCaller: newWindow(),
		ended: ended, halfClosed: halfClosed, end: end, arrived: map[kmsg.Key]int{},
	}
	p.mu.Lock()
	p.pipes[c] = true
	p.mu.Unlock()

	requests, awaiting, responses := make(chan *exchange, windowFrames), make(chan *exchange, windowFrames), make(chan parcel, windowFrames)
	nodeGone := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { defer sideClosed(); c.readRequests(requests) })
	running.Go(func() { defer sideClosed(); defer close(nodeGone); c.readResponses(responses) })
	running.Go(func() { c.carryRequests(requests, awaiting) })
	running.Go(func() { defer end(); c.carryResponses(awaiting, responses, nodeGone) })
	<-ended.Done()
	_, _ = caller.Close(), node.Close()
	running.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.pipes, c)
}

func (c *pipe) readRequests(requests chan<- *exchange) {
	defer close(requests)
	for c.toNode.await(c.ended) {
		f, err := readFrame(c.caller)
		if err != nil {
			return
		}
		h, err := parseRequest(f)
		if err != nil {
			return
		}
		c.toNode.take(f)
		c.mu.Lock()
		c.arrived[h.api]++
		x := &exchange{parcel: parcel{f, time.Now()}, header: h, number: c.arrived[h.api]}
		c.mu.Unlock()
		if !send(c.ended, requests, x) {
			return
		}
	}
}

func (c *pipe) readResponses(responses chan<- parcel) {
	defer close(responses)
	for c.toCaller.await(c.ended) {
		f, err := readFrame(c.node)
		if errors.Is(err, errMalformed) {
			c.proxy.onFailure(fmt.Errorf("the proxy cannot pass on a response from %s: %w", c.route.Address, err))
		}
		c.toCaller.take(f)
		if err != nil || !send(c.ended, responses, parcel{f, time.Now()}) {
			return
		}
	}
}

func (c *pipe) carryRequests(requests <-chan *exchange, awaiting chan<- *exchange) {
	defer close(awaiting)
	for x := range requests {
		if !c.cross(x.sender(c.route), c.route.Node, x.api, x.parcel) || !c.offerToTraps(x) {
			return
		}
		request := x.frame
		rewritten, err := c.proxy.rewriteRequest(x)
		if err != nil {
			c.proxy.onFailure(fmt.Errorf("the proxy cannot rewrite a %s request: %w", x.api.Name(), err))
			return
		}
		x.frame = nil // The window does not count what awaits a response.
		// In this order, or the response could arrive with nothing awaiting it.
		if !x.unanswered && !send(c.ended, awaiting, x) {
			return
		}
		if x.answer == nil {
			if _, err := c.node.Write(rewritten); err != nil {
				return
			}
		}
		c.toNode.release(request)
	}
}

// carryResponses relies on Kafka answering a connection's requests in order.
func (c *pipe) carryResponses(awaiting <-chan *exchange, responses <-chan parcel, nodeGone <-chan struct{}) {
	for x := nextAwaiting(awaiting, nodeGone); x != nil; x = nextAwaiting(awaiting, nodeGone) {
		response, open := parcel{x.answer, time.Now()}, true
		if x.answer == nil {
			response, open = <-responses
		}
		if !open || !c.deliver(x, response) {
			return
		}
		if x.answer == nil {
			c.toCaller.release(response.frame)
		}
	}
}

// nextAwaiting is nil once no more responses can be delivered.
func nextAwaiting(awaiting <-chan *exchange, nodeGone <-chan struct{}) *exchange {
	select {
	case x := <-awaiting:
		return x
	case <-nodeGone:
		if len(awaiting) == 0 {
			return nil
		}
		return <-awaiting // The node may have answered before it went.
	}
}

// deliver is false if the pipe is to end.
func (c *pipe) deliver(x *exchange, response parcel) bool {
	f, err := c.proxy.inspect(x, response.frame)
	if err != nil {
		c.proxy.onFailure(fmt.Errorf("the proxy cannot pass on the %s response from %s: %w", x.api.Name(), c.route.Address, err))
		return false
	}
	if x.trap != nil && x.trap.dropsResponse() || !c.cross(c.route.Node, x.sender(c.route), x.api, response) {
		return false
	}
	// If the caller has gone, its reader finds that out. What it sent first must still reach the node.
	_, _ = c.caller.Write(f)
	return true
}

// inspect returns a response as the caller is to get it.
func (p *Proxy) inspect(x *exchange, response frame) (frame, error) {
	if !x.isAnsweredBy(response) {
		return nil, errStray
	}
	response, err := x.rewriteResponse(response)
	if err != nil {
		return nil, err
	}
	if x.trap != nil {
		if err := x.trap.settle(response); err != nil {
			return nil, err
		}
	}
	return p.divert(x.header, response)
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
