package diagnose

// These are the failures that a real broker cannot be made to show. The others are in harness/tests/secured.

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/tests/secured"
)

// offline never leaves the machine.
var offline = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("no name server")
}}

func diagnose(t *testing.T, connection driver.Connection, patience time.Duration, stage Stage, problem string) string {
	t.Helper()
	var failure *Failure
	require.ErrorAs(t, (&checker{connection: connection, resolver: offline, patience: patience}).check(t.Context()), &failure)
	require.Equal(t, stage, failure.Stage, failure)
	require.Contains(t, failure.Problem, problem)
	require.NotEmpty(t, failure.Remedy)
	return failure.Error()
}

func to(addresses ...string) driver.Connection { return driver.Connection{Bootstrap: addresses} }

func fake(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// silent completes connections, and never reads them.
func silent(t *testing.T) string { return listen(t).Addr().String() }

func TestNames(t *testing.T) {
	diagnose(t, to("not..valid:9092"), patience, DNS, "there is no host named not..valid")
	diagnose(t, to("broker.invalid:9092"), patience, DNS, "could not look up broker.invalid (no name server)")
}

func TestADroppedConnectionPointsAtFirewalls(t *testing.T) {
	failure := dialFailure("b:1", &net.OpError{Op: "dial", Err: context.DeadlineExceeded})
	require.Equal(t, TCP, failure.Stage)
	require.Contains(t, failure.Remedy, "firewall")
}

func TestSilenceEnds(t *testing.T) {
	connection := to(silent(t))
	diagnose(t, connection, 2*time.Second, Protocol, "no answer in time")
	connection.TLS = &driver.TLS{}
	diagnose(t, connection, 2*time.Second, TLS, "no answer in time")
}

func TestOneAnswerIsEnough(t *testing.T) {
	require.NoError(t, Check(t.Context(), to(silent(t), fake(t).ListenAddrs()[0])))
}

func TestAnInterruptIsNotADiagnosis(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, Check(ctx, to(silent(t))), context.Canceled)
}

func TestAnotherServiceIsNotKafka(t *testing.T) {
	ca := secured.NewAuthority("ca")
	serve := func(config *tls.Config) string {
		listener := listen(t)
		if config != nil {
			listener = tls.NewListener(listener, config)
		}
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
				_ = conn.Close()
			}
		}()
		return listener.Addr().String()
	}
	// The address that got furthest is the one reported.
	diagnose(t, to("not..valid:1", serve(nil)), patience, Protocol, "does not answer as a Kafka broker")
	secured := driver.Connection{Bootstrap: []string{serve(&tls.Config{Certificates: ca.Issue("127.0.0.1").TLS()})}, TLS: &driver.TLS{CA: ca.CertificatePEM()}}
	diagnose(t, secured, patience, Protocol, "does not answer as a Kafka broker")
}

func TestAnExpiredCertificate(t *testing.T) {
	ca := secured.NewAuthority("ca")
	expired := ca.IssueUntil("127.0.0.1", time.Now().Add(-time.Hour))
	connection := to(fake(t, kfake.TLS(&tls.Config{Certificates: expired.TLS()})).ListenAddrs()...)
	connection.TLS = &driver.TLS{CA: ca.CertificatePEM()}
	diagnose(t, connection, patience, TLS, "has expired")
}

func advertising(t *testing.T, host string, port int) driver.Connection {
	cluster := fake(t)
	cluster.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.ClusterID = new("first")
		response.Brokers = []kmsg.MetadataResponseBroker{{NodeID: 7, Host: host, Port: int32(port)}}
		return response, nil, true
	})
	return to(cluster.ListenAddrs()...)
}

func TestAdvertisedListeners(t *testing.T) {
	message := diagnose(t, advertising(t, "kafka\x1bc", 9092), patience, Advertised, "broker 7")
	require.Contains(t, message, "DNS: ")
	require.NotContains(t, message, "\x1b")

	other, err := net.ResolveTCPAddr("tcp", fake(t, kfake.ClusterID("second")).ListenAddrs()[0])
	require.NoError(t, err)
	diagnose(t, advertising(t, "127.0.0.1", other.Port), patience, Advertised, "belongs to another cluster")
}

func TestAWrongPasswordIsTriedOnceAndNotEchoed(t *testing.T) {
	cluster := fake(t, kfake.NumBrokers(3), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", "right"))
	var tries atomic.Int32
	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		tries.Add(1)
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("no user has the password hush")
		return response, nil, true
	})
	connection := to(cluster.ListenAddrs()...)
	connection.SASL = &driver.SASL{Mechanism: driver.Plain, User: "ann", Password: "hush"}
	diagnose(t, connection, patience, SASL, "no user has the password [hidden]")
	require.EqualValues(t, 1, tries.Load())
}

func TestDeniedLeavesOtherErrorsAlone(t *testing.T) {
	require.NoError(t, Denied(nil, "p-"))
	require.Equal(t, kerr.PolicyViolation, Denied(kerr.PolicyViolation, "p-"))
	require.ErrorContains(t, Denied(fmt.Errorf("starting: %w", kerr.TransactionalIDAuthorizationFailed), "p-"), "--transactional-id p- --operation Write")
}
