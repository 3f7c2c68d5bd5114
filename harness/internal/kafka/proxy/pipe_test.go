package proxy

import (
	"context"
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAProduceWithoutAcksAwaitsNoResponse(t *testing.T) {
	s := newLink(t)
	trap := s.Catch(kmsg.Produce, 1)
	caller, node := s.pair()
	var unanswered call
	for version := range produceRequest(0, 0, 0).MaxVersion() + 1 {
		unanswered = newCall("app", 1, produceRequest(version, 0, 10))
		caller.send(unanswered.request)
		node.gets(unanswered.request)
		heartbeat("app", 2).goes(caller, node)
	}
	_, err := trap.Behind()
	require.ErrorIs(t, err, ErrNotCaught, "it could never be answered")

	caller.send(unanswered.request, unanswered.request)
	require.NoError(t, caller.Close())
	node.gets(unanswered.request, unanswered.request)
	node.getsNothingMore()
}

func TestANodesLastWordsArrive(t *testing.T) {
	caller, node := newLink(t).pair()
	caller.send(produce(1).request, produce(2).request)
	node.gets(produce(1).request, produce(2).request)
	node.send(produce(1).response)
	require.NoError(t, node.Close())
	caller.gets(produce(1).response)
	caller.getsNothingMore()
}

func TestAConnectionThatEndsLeavesNothingRunning(t *testing.T) {
	s := newLink(t)
	for closer := range 2 {
		caller, node := s.pair()
		produce(1).goes(caller, node)
		require.NoError(t, []side{caller, node}[closer].Close())
		eventually(t, func() bool { return len(running()) == 1 }) // The listener.
	}
}

func TestWhatIsNotKafkaEndsOnlyItsOwnConnection(t *testing.T) {
	s := newLink(t)
	for _, junk := range []string{"GET / HTTP/1.1\r\n\r\n", "\x16\x03\x01\x02\x00", "\xff\xff\xff\xff", "\x06\x40\x00\x01", "\x00\x00\x00\x00", "\x00\x00\x00\x02hi"} {
		caller, node := s.pair()
		caller.send(frame(junk))
		caller.getsNothingMore()
		node.getsNothingMore()
	}
	produce(1).goes(s.pair())
}

func TestAnOversizedResponseEndsItsConnection(t *testing.T) {
	s := newLink(t)
	caller, node := s.pair()
	caller.send(produce(1).request)
	node.gets(produce(1).request)
	node.send(frame("\x06\x40\x00\x01"))
	caller.getsNothingMore()
	require.ErrorContains(t, <-s.broken, "the limit is 104857600")
}

func TestMoreThanAWindowPassesBothWays(t *testing.T) {
	caller, node := newPeers(t).pair()
	c := newCall("2", 1, produceRequest(12, -1, windowBytes))
	c.response = c.encodeResponse(&kmsg.SASLAuthenticateResponse{SASLAuthBytes: make([]byte, windowBytes)})
	c.goes(caller, node)
	c.goes(caller, node)
}

func TestAFullWindowStopsItsReader(t *testing.T) {
	ended, end := context.WithCancel(t.Context())
	end()
	w, half := newWindow(), make(frame, windowBytes/2)
	w.take(half)
	require.True(t, w.await(ended))
	w.take(half)
	require.False(t, w.await(ended))
	w.release(half)
	require.True(t, w.await(ended))
}

func TestADeadNodeRefusesConnectionsUntilItIsBack(t *testing.T) {
	s := newPeers(t)
	require.NoError(t, s.listener.Close())
	first, err := net.Dial("tcp4", s.front)
	if err == nil {
		_, err = s.side(first, nil).Read(make([]byte, 1))
	}
	require.ErrorIs(t, err, syscall.ECONNRESET)
	_, err = net.Dial("tcp4", s.front)
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	s.listen(s.listener.Addr().String())
	s.answer().getsNothingMore() // The proxy's knock.
	var again net.Conn
	eventually(t, func() bool { again, err = net.Dial("tcp4", s.front); return !errors.Is(err, syscall.ECONNREFUSED) })
	heartbeat("2", 1).goes(s.side(again, err), s.answer())
}

func TestCloseEndsWhatIsHeldAndFreesThePort(t *testing.T) {
	s := newLink(t)
	trap := s.Catch(kmsg.Produce, 1)
	slow := s.Impair(Path{From: Clients, To: AnyNode, Only: []kmsg.Key{kmsg.Heartbeat}}, Effect{BytesPerSecond: 1})
	trapped, trappedNode := s.pair()
	slowed, slowedNode := s.pair()
	trapped.send(produce(1).request)
	slowed.send(heartbeat("app", 1).request)
	s.caught(trap, 0)
	s.struck(slow, 1)

	s.Close()
	for _, side := range []side{trapped, trappedNode, slowed, slowedNode} {
		side.getsNothingMore()
	}
	s.listen(s.front)
}
