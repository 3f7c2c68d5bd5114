package proxy

// The tests play both ends of a connection, frame by frame, so that what has
// and has not arrived follows from order and not from time.

import (
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// patience only ends a test that would hang.
const patience = 20 * time.Second

// stage is a proxy with one route, to a node that the test plays.
type stage struct {
	*Proxy
	t        *testing.T
	listener *net.TCPListener
	front    string
	broken   chan error
}

func newStage(t *testing.T) *stage {
	s := &stage{t: t, broken: make(chan error, 10)}
	s.listen("127.0.0.1:0")
	// Every test also shows that Close leaves nothing running, whatever it was doing.
	t.Cleanup(func() {
		s.Close()
		require.Empty(t, s.broken)
		eventually(t, func() bool { return len(running()) == 0 })
	})
	return s
}

func (s *stage) listen(address string) {
	listener, err := net.Listen("tcp4", address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	s.listener = listener.(*net.TCPListener)
}

func (s *stage) note(err error) { s.broken <- err }

// newLink is a stage for a client's link.
func newLink(t *testing.T) *stage {
	s := newStage(t)
	p, fronts, err := Divert([]string{s.listener.Addr().String()}, s.note)
	require.NoError(t, err)
	s.Proxy, s.front = p, fronts[0]
	return s
}

// newPeers is a stage for the listener on which node 1 hears from other nodes.
func newPeers(t *testing.T) *stage {
	s := newStage(t)
	s.Proxy = New(s.note)
	var err error
	s.front, err = s.Listen("127.0.0.1:0", Route{Node: 1, Address: s.listener.Addr().String(), ForPeers: true})
	require.NoError(t, err)
	return s
}

// running is the stacks of the goroutines that the proxy started.
func running() (stacks []string) {
	all := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(all[:runtime.Stack(all, true)]), "\n\n") {
		if strings.Contains(stack, "proxy.(*Proxy).") || strings.Contains(stack, "proxy.(*pipe).") {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, patience, time.Millisecond)
}

func (s *stage) struck(i *Impairment, frames int64) {
	s.t.Helper()
	eventually(s.t, func() bool { return i.Struck() == frames })
}

// side is one end of a connection through the proxy.
type side struct {
	net.Conn
	t *testing.T
}

func (s *stage) side(connection net.Conn, err error) side {
	require.NoError(s.t, err)
	require.NoError(s.t, connection.SetDeadline(time.Now().Add(patience)))
	s.t.Cleanup(func() { _ = connection.Close() })
	return side{connection, s.t}
}

func (s *stage) dial() side { return s.side(net.Dial("tcp4", s.front)) }

func (s *stage) answer() side {
	require.NoError(s.t, s.listener.SetDeadline(time.Now().Add(patience)))
	return s.side(s.listener.Accept())
}

func (s *stage) pair() (caller, node side) { return s.dial(), s.answer() }

func (s side) send(frames ...frame) {
	s.t.Helper()
	for _, f := range frames {
		_, err := s.Write(f)
		require.NoError(s.t, err)
	}
}

func (s side) next() frame {
	s.t.Helper()
	f, err := readFrame(s)
	require.NoError(s.t, err)
	return f
}

func (s side) gets(frames ...frame) {
	s.t.Helper()
	for _, f := range frames {
		require.Equal(s.t, f, s.next())
	}
}

// getsNothingMore requires that the connection ends without another byte.
func (s side) getsNothingMore() {
	s.t.Helper()
	rest, err := io.ReadAll(s)
	require.Empty(s.t, rest)
	if err != nil {
		require.ErrorContains(s.t, err, "reset")
	}
}

// call is a request, and a successful response to it.
type call struct {
	header
	request, response frame
}

func newCall(clientID string, correlation int32, request kmsg.Request) call {
	c := call{request: kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, request, correlation)}
	c.header = header{api: kmsg.Key(request.Key()), version: request.GetVersion(), correlation: correlation}
	c.response = c.encodeResponse(request.ResponseKind())
	return c
}

func (c call) goes(caller, node side) {
	caller.t.Helper()
	caller.send(c.request)
	node.gets(c.request)
	node.send(c.response)
	caller.gets(c.response)
}

func produceRequest(version, acks int16, bytes int) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: version, Acks: acks, TransactionID: kmsg.StringPtr("txn"), Topics: []kmsg.ProduceRequestTopic{{
		Topic: "orders", TopicID: [16]byte{7}, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 3, Records: make([]byte, bytes)}, {Partition: 5}},
	}}}
}

func produce(correlation int32) call { return newCall("app", correlation, produceRequest(12, -1, 10)) }

func heartbeat(clientID string, correlation int32) call {
	return newCall(clientID, correlation, &kmsg.HeartbeatRequest{Version: 4})
}
