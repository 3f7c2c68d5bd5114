package network

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/fault"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/proxy"
	"kafkalab/harness/lab"
)

// API is a kind of request, by its key in Kafka's protocol.
type API int16

// The APIs that the catalogue strikes. Any other key works too.
const (
	Produce API = 0
	Fetch   API = 1
	EndTxn  API = 26
)

func (a API) String() string { return kmsg.NameForKey(int16(a)) }

// Path is the traffic between two ends, both ways. A path between brokers needs
// lab.Cut in the experiment's Needs.Faults.
type Path struct {
	// link is nil between brokers.
	link     *Link
	from, to string
	frames   proxy.Path
}

// Between is the traffic between two brokers.
func Between(a, b fault.Broker) Path {
	return Path{from: a.Name(), to: b.Name(), frames: proxy.Path{From: proxy.End(a), To: proxy.End(b), BothWays: true}}
}

// Around is the traffic between a broker and every other node, but not its clients.
func Around(b fault.Broker) Path {
	return Path{from: b.Name(), to: "peers", frames: proxy.Around(int32(b))}
}

// Traffic is all that passes between the link's clients and the brokers.
func (l *Link) Traffic() Path {
	return Path{link: l, from: l.name, to: "brokers", frames: proxy.Path{From: proxy.Clients, To: proxy.AnyNode, BothWays: true}}
}

// Outbound keeps only what the first end sends.
func (p Path) Outbound() Path {
	p.frames.BothWays = false
	return p
}

// Inbound keeps only what the first end receives.
func (p Path) Inbound() Path {
	p.from, p.to, p.frames.From, p.frames.To = p.to, p.from, p.frames.To, p.frames.From
	return p.Outbound()
}

// Only keeps the requests and responses of one API. Raft replicates with Fetch
// too, so between a node and a controller that one also stops the metadata.
func (p Path) Only(api API) Path {
	p.frames.Only = []kmsg.Key{kmsg.Key(api)}
	return p
}

func (p Path) String() string {
	text := p.from + " to " + p.to
	if p.frames.BothWays {
		text = p.from + " and " + p.to
	}
	if len(p.frames.Only) > 0 {
		text = fmt.Sprintf("%s, %s", text, p.frames.Only[0].Name())
	}
	return text
}

func (p Path) proxy(t *lab.T) *proxy.Proxy {
	if p.link != nil {
		return p.link.proxy
	}
	proxied, ok := attempt.Env(t).Cluster.(cluster.BehindProxy)
	if !ok || proxied.Proxy() == nil {
		t.Must(errors.New("to break the network between brokers, list lab.Cut in the experiment's Needs.Faults"))
	}
	return proxied.Proxy()
}
