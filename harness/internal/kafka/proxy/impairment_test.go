package proxy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	outbound = Path{From: Clients, To: AnyNode}
	inbound  = Path{From: AnyNode, To: Clients}
	bothWays = Path{From: Clients, To: AnyNode, BothWays: true}
)

func TestWhatACutHeldArrivesInOrderWhenItIsLifted(t *testing.T) {
	s := newLink(t)
	caller, node := s.pair()
	caller.send(produce(1).request)
	node.gets(produce(1).request)

	cut := s.Impair(bothWays, Effect{})
	require.Zero(t, cut.Struck())
	node.send(produce(1).response)
	caller.send(produce(2).request, produce(3).request)
	s.struck(cut, 2)
	cut.Lift()
	cut.Lift()
	caller.gets(produce(1).response)
	node.gets(produce(2).request, produce(3).request)
	require.EqualValues(t, 2, cut.Struck())
}

func TestWhatACutHeldIsLostWithItsConnection(t *testing.T) {
	s := newLink(t)
	caller, node := s.pair()
	cut := s.Impair(outbound, Effect{})
	caller.send(produce(1).request)
	s.struck(cut, 1)
	require.NoError(t, caller.Close())
	node.getsNothingMore()
}

func TestACutOfResponsesLetsRequestsThrough(t *testing.T) {
	s := newLink(t)
	caller, node := s.pair()
	cut := s.Impair(inbound, Effect{})
	// librdkafka without idempotence has this many in flight, and more.
	for n := range int32(200) {
		caller.send(produce(n).request)
		node.gets(produce(n).request)
		node.send(produce(n).response)
	}
	s.struck(cut, 1)
	require.NoError(t, node.Close())
	caller.getsNothingMore()
}

func TestACutOfRequestsLetsResponsesThrough(t *testing.T) {
	s := newLink(t)
	caller, node := s.pair()
	caller.send(produce(1).request)
	node.gets(produce(1).request)
	cut := s.Impair(outbound, Effect{})
	node.send(produce(1).response)
	caller.gets(produce(1).response)
	require.Zero(t, cut.Struck())
}

func TestACutBetweenNodesGoesByTheClientID(t *testing.T) {
	s := newPeers(t)
	cut := s.Impair(Path{From: 2, To: AnyNode, BothWays: true}, Effect{})
	for _, id := range []string{"1", "3", "raft-client-3", "broker-3-fetcher-2", "broker-12-txn-marker-sender", "unknown"} {
		heartbeat(id, 1).goes(s.pair())
	}
	require.Zero(t, cut.Struck())
	for i, id := range []string{"2", "raft-client-2", "broker-2-fetcher-0", "broker-2-txn-marker-sender", "AddPartitionsManager-client-2"} {
		caller, _ := s.pair()
		caller.send(heartbeat(id, 1).request)
		s.struck(cut, int64(i+1))
	}
}

func TestPaths(t *testing.T) {
	around := Path{From: 1, To: AnyNode, BothWays: true}
	require.True(t, around.carries(someNode, 1, kmsg.Fetch))
	require.False(t, around.carries(1, 1, kmsg.Fetch), "a node reaches its own controller")
	require.False(t, around.carries(Clients, 1, kmsg.Fetch))
	require.False(t, around.carries(1, Clients, kmsg.Fetch))
	require.False(t, around.carries(2, 3, kmsg.Fetch))

	fetches := Path{From: 2, To: 1, Only: []kmsg.Key{kmsg.Fetch}}
	require.True(t, fetches.carries(2, 1, kmsg.Fetch))
	require.False(t, fetches.carries(1, 2, kmsg.Fetch))
	require.False(t, fetches.carries(2, 1, kmsg.BrokerHeartbeat))
}

// A busy machine can only make these slower, so each has a lower bound and no other.
func TestDelaysAndThrottlesTakeAtLeastTheirTime(t *testing.T) {
	const unit = 30 * time.Millisecond
	c := produce(1)
	delay := Effect{Delay: unit}
	perUnit := func(bytes int) Effect { return Effect{BytesPerSecond: bytes * int(time.Second/unit)} }
	for name, slow := range map[string]struct {
		path    Path
		effects []Effect
		atLeast time.Duration
		struck  int64
	}{
		"delay requests":     {outbound, []Effect{delay}, unit, 1},
		"delay responses":    {inbound, []Effect{delay}, unit, 1},
		"delay both":         {bothWays, []Effect{delay}, 2 * unit, 2},
		"delay twice":        {outbound, []Effect{delay, delay}, 2 * unit, 1},
		"throttle requests":  {outbound, []Effect{perUnit(len(c.request))}, unit, 1},
		"throttle responses": {inbound, []Effect{perUnit(len(c.response))}, unit, 1},
		"throttle both":      {bothWays, []Effect{perUnit(len(c.request) + len(c.response))}, unit, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLink(t)
			caller, node := s.pair()
			var last *Impairment
			for _, effect := range slow.effects {
				last = s.Impair(slow.path, effect)
			}
			began := time.Now()
			c.goes(caller, node)
			require.GreaterOrEqual(t, time.Since(began), slow.atLeast)
			require.Equal(t, slow.struck, last.Struck())
		})
	}
}

func TestConnectionsShareAThrottle(t *testing.T) {
	s, c := newLink(t), produce(1)
	first, firstNode := s.pair()
	second, secondNode := s.pair()
	s.Impair(outbound, Effect{BytesPerSecond: 50 * len(c.request)})
	began := time.Now()
	first.send(c.request, c.request)
	second.send(c.request, c.request)
	firstNode.gets(c.request, c.request)
	secondNode.gets(c.request, c.request)
	require.GreaterOrEqual(t, time.Since(began), 4*time.Second/50)
}

func TestLiftingFreesWhatWasSlowed(t *testing.T) {
	for _, effect := range []Effect{{Delay: time.Hour}, {BytesPerSecond: 1}} {
		s := newLink(t)
		caller, node := s.pair()
		slow := s.Impair(outbound, effect)
		caller.send(produce(1).request)
		s.struck(slow, 1)
		slow.Lift()
		node.gets(produce(1).request)
		s.Close()
	}
}
