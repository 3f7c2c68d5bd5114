// Package proxy stands between Kafka's clients and brokers, on loopback, and
// breaks their traffic frame by frame. It needs no privileges.
package proxy

import (
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Proxy is a set of routes, and the faults in force on them. It is safe for concurrent use.
type Proxy struct {
	// diverts makes the proxy put its own addresses in place of those that brokers advertise.
	diverts   bool
	onFailure func(error)
	ctx       context.Context
	close     context.CancelFunc
	running   sync.WaitGroup

	mu sync.Mutex
	// fronts has the proxy's address for each broker address that was diverted.
	fronts      map[string]string
	impairments []*Impairment
	traps       []*Trap
	// offered counts, by API, the requests that came by the traps.
	offered  map[kmsg.Key]int
	pipes    map[*pipe]bool
	rewrites map[kmsg.Key]Rewrite
}

// Route is one listener of one node.
type Route struct {
	Node End
	// Address is where the node really listens.
	Address string
	// ForPeers means that other nodes connect here, and not clients.
	ForPeers bool
}

// New returns a proxy with no routes, for brokers that advertise its addresses themselves.
//
// It calls onFailure, from any goroutine, when it drops traffic that no fault told it
// to. That must end the attempt, or the brokers would take the blame.
func New(onFailure func(error)) *Proxy {
	p := &Proxy{onFailure: onFailure, fronts: map[string]string{}, offered: map[kmsg.Key]int{}, pipes: map[*pipe]bool{}, rewrites: map[kmsg.Key]Rewrite{}}
	p.ctx, p.close = context.WithCancel(context.Background())
	return p
}

// Divert returns a proxy for a plaintext cluster that knows nothing of it, and
// the addresses to bootstrap from. Clients that start there never leave it.
func Divert(bootstrap []string, onFailure func(error)) (_ *Proxy, fronts []string, err error) {
	p := New(onFailure)
	p.diverts = true
	for _, address := range bootstrap {
		front, err := p.frontOf(address)
		if err != nil {
			p.Close()
			return nil, nil, err
		}
		fronts = append(fronts, front)
	}
	return p, fronts, nil
}

// mostFronts keeps a broken target, which names new addresses without end, from using up the ports.
const mostFronts = 1000

func (p *Proxy) frontOf(address string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if front, known := p.fronts[address]; known {
		return front, nil
	}
	if len(p.fronts) == mostFronts {
		return "", fmt.Errorf("the target advertises more than %d addresses", mostFronts)
	}
	front, err := p.Listen("127.0.0.1:0", Route{Node: someNode, Address: address})
	if err == nil {
		p.fronts[address] = front
	}
	return front, err
}

// Close ends every connection, and returns once nothing of the proxy runs.
func (p *Proxy) Close() {
	p.close()
	p.running.Wait()
}
