package proxy

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// End is one end of a link: a node's id, or one of the constants.
type End int32

const (
	// Clients is everything that is not a node.
	Clients End = -1
	// AnyNode is every node, in a Path.
	AnyNode End = -2
	// someNode is a node whose id is not known. Only AnyNode matches it.
	someNode End = -3
)

func (e End) matches(actual End) bool { return e == actual || e == AnyNode && actual != Clients }

// Path is the frames that one end sends to another, both requests and responses.
type Path struct {
	From, To End
	BothWays bool
	// Only, unless empty, leaves the frames of other APIs alone. Those behind a
	// held frame still wait for it, as they would in TCP.
	Only []kmsg.Key
}

// Around is the traffic between a node and every other node, but not its clients.
func Around(node int32) Path { return Path{From: End(node), To: AnyNode, BothWays: true} }

func (p Path) carries(from, to End, api kmsg.Key) bool {
	// A combined node's broker reaches its own controller through the proxy too.
	if from == to || len(p.Only) > 0 && !slices.Contains(p.Only, api) {
		return false
	}
	return p.From.matches(from) && p.To.matches(to) || p.BothWays && p.From.matches(to) && p.To.matches(from)
}

// Effect is what an impairment does to each frame. The zero value is a cut.
type Effect struct {
	Delay time.Duration
	// BytesPerSecond is shared by all the connections on the path.
	BytesPerSecond int
}

// Impairment is an effect in force on a path.
//
// A cut is silent, like a pulled cable: frames wait, and arrive when it is
// lifted. They are lost if either side closes its connection first.
type Impairment struct {
	proxy  *Proxy
	path   Path
	effect Effect
	struck atomic.Int64
	lifted chan struct{}

	mu sync.Mutex
	// free is when a throttled path has carried all that it has taken on.
	free time.Time
}

// Impair puts an effect in force, on open connections too.
func (p *Proxy) Impair(path Path, effect Effect) *Impairment {
	i := &Impairment{proxy: p, path: path, effect: effect, lifted: make(chan struct{}), free: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.impairments = append(p.impairments, i)
	return i
}

// Struck is how many frames the impairment has held or slowed: the proof that it took effect.
func (i *Impairment) Struck() int64 { return i.struck.Load() }

// Lift ends the impairment, unless it has ended.
func (i *Impairment) Lift() {
	p := i.proxy
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.Index(p.impairments, i); at >= 0 {
		p.impairments = slices.Delete(p.impairments, at, at+1)
		close(i.lifted)
	}
}

// cross waits until the impairments let a frame pass. It is false if the frame is lost.
func (c *pipe) cross(from, to End, api kmsg.Key, p parcel) bool {
	var passed []*Impairment
	// One at a time, because another may begin while this one holds the frame.
	for {
		i := c.proxy.nextOn(from, to, api, passed)
		if i == nil {
			return true
		}
		if !i.hold(c, &p) {
			return false
		}
		passed = append(passed, i)
	}
}

func (p *Proxy) nextOn(from, to End, api kmsg.Key, passed []*Impairment) *Impairment {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range p.impairments {
		if i.path.carries(from, to, api) && !slices.Contains(passed, i) {
			return i
		}
	}
	return nil
}

// hold delays a frame, and is false if it is lost. It sets arrived to when the frame goes on, so that the effects on one path add up.
func (i *Impairment) hold(c *pipe, p *parcel) bool {
	i.struck.Add(1)
	if i.effect == (Effect{}) {
		select {
		case <-i.lifted:
		case <-c.halfClosed.Done():
		}
		p.arrived = time.Now()
		return c.halfClosed.Err() == nil
	}
	due := i.departure(*p)
	select {
	case <-time.After(time.Until(due)):
		p.arrived = due
	case <-i.lifted:
		p.arrived = time.Now()
	case <-c.ended.Done():
	}
	return c.ended.Err() == nil
}

func (i *Impairment) departure(p parcel) time.Time {
	if i.effect.BytesPerSecond == 0 {
		return p.arrived.Add(i.effect.Delay)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.free.Before(p.arrived) {
		i.free = p.arrived
	}
	i.free = i.free.Add(time.Duration(len(p.frame)) * time.Second / time.Duration(i.effect.BytesPerSecond))
	return i.free.Add(i.effect.Delay)
}
