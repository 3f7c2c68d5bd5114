package targets

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

// stoppable is a broker's listener. Once it is dead, it hangs up on every request.
type stoppable struct {
	net.Listener
	dead *atomic.Bool
}

func (m stoppable) Accept() (net.Conn, error) {
	connection, err := m.Listener.Accept()
	return stoppableConn{connection, m.dead}, err
}

type stoppableConn struct {
	net.Conn
	dead *atomic.Bool
}

func (c stoppableConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.dead.Load() {
		return 0, net.ErrClosed
	}
	return n, err
}

func TestSomeoneElsesBrokerThatDiesIsAnError(t *testing.T) {
	dead, brokers := new([3]atomic.Bool), 0
	u, d := usertest.New(t), usertest.NewDouble(t, kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		brokers++
		return stoppable{listener, &dead[brokers-1]}, err
	}))
	usertest.On(d, kmsg.Produce, func(*kmsg.ProduceRequest) kmsg.Response { dead[2].Store(true); return nil })
	run := u.Start(d.Args("run", "order/per-key", "--client", "franz-go", "--out", "out")...)
	usertest.Eventually(t, "a result", func() bool { return strings.Contains(run.Stderr.String(), "[1/1]") })
	dead[2].Store(false) // So that the run can delete what it made.
	run.Exits(2)
	result := u.Stored("out").Results[0]
	require.Equal(t, "error", result.Outcome)
	require.Contains(t, result.Reason, "node 2 stopped answering")
}

func TestSomeoneElsesTimersAreReadFromTheBroker(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t, kfake.BrokerConfigs(map[string]string{"broker.session.timeout.ms": "12345"}))
	u.Run(0, d.Args("run", "order/per-key", "--client", "franz-go", "--out", "out")...)
	require.Regexp(t, `"broker.session.timeout.ms".*12345000000`, u.Read("out/"+u.Stored("out").Results[0].History))
}
