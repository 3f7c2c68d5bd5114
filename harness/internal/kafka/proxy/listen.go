package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"kafkalab/harness/internal/base/await"
)

const (
	dialTimeout = 10 * time.Second
	// redialEvery is how often a node that refuses connections is tried again.
	redialEvery = 50 * time.Millisecond
)

// Listen serves a route until Close, and returns the address that it got.
//
// While the node refuses connections, so does the route. Accepting them only to
// hang up would not pass for a dead broker: franz-go takes it for a mistake in
// its TLS settings, and does not retry.
func (p *Proxy) Listen(address string, route Route) (string, error) {
	listener, err := net.Listen("tcp4", address)
	if err != nil {
		return "", fmt.Errorf("the proxy cannot listen: %w", err)
	}
	front := listener.Addr().String()
	p.running.Go(func() {
		for {
			p.accept(listener, route)
			if !p.awaitNode(route) {
				return
			}
			if listener, err = net.Listen("tcp4", front); err != nil {
				p.onFailure(fmt.Errorf("the proxy cannot listen again: %w", err))
				return
			}
		}
	})
	return front, nil
}

// accept returns once the listener is closed.
func (p *Proxy) accept(listener net.Listener, route Route) {
	shut := sync.OnceFunc(func() { _ = listener.Close() })
	defer shut()
	defer context.AfterFunc(p.ctx, shut)()
	for {
		caller, err := listener.Accept()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				p.onFailure(fmt.Errorf("the proxy cannot accept a connection: %w", err))
			}
			return
		}
		p.running.Go(func() { p.connect(caller.(*net.TCPConn), route, shut) })
	}
}

func (p *Proxy) connect(caller *net.TCPConn, route Route, shut func()) {
	node, err := p.dial(route)
	if err == nil {
		p.serve(caller, node, route)
		return
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		shut()
	}
	// This caller is in already. A reset, unlike an orderly close, makes it try again.
	_ = caller.SetLinger(0)
	_ = caller.Close()
}

// awaitNode is true once the node takes connections, and false if the proxy closes first.
func (p *Proxy) awaitNode(route Route) bool {
	for await.Sleep(p.ctx, redialEvery) {
		if node, err := p.dial(route); err == nil {
			_ = node.Close()
			return true
		}
	}
	return false
}

func (p *Proxy) dial(route Route) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(p.ctx, "tcp", route.Address)
}
