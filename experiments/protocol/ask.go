package protocol

import (
	"fmt"
	"net"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
	"kafkalab/harness/wire"
)

// brokerTimeout is the milliseconds that a request gives the broker. It is less than package wire waits for an answer.
const brokerTimeout = 25_000

// route is a connection to the broker that has some role. The zero value leads to any broker.
type route struct {
	// find asks who has the role now.
	find    func() string
	address string
	conn    *wire.Conn
}

func addressOf(host string, port int32) string { return net.JoinHostPort(host, fmt.Sprint(port)) }

// send does not wait for the answer. That is nil for a request that gets none.
func (s *script) send(to *route, request kmsg.Request) (receive func() kmsg.Response) {
	if to.address == "" && to.find != nil {
		to.address, to.conn = to.find(), nil
	}
	key := kmsg.Key(request.Key())
	event := func() history.Event { return s.next(history.Answer, key.Name()+" v") }
	if s.t != nil {
		request.SetVersion(s.version(key))
		if to.conn == nil {
			to.conn = wire.Dial(s.t, to.address)
		}
		event = to.conn.Send(request)
	}
	return func() kmsg.Response {
		s.last, s.code = event(), none
		if s.last.Exchange == nil || s.last.Exchange.Key != request.Key() {
			s.lacks("request of the answer " + s.last.Name)
		}
		if s.last.Error != "" {
			s.fail("answer", s.last.Error, "one that is well-formed")
		}
		if produce, ok := request.(*kmsg.ProduceRequest); ok && produce.Acks == 0 {
			return nil
		}
		response, err := wire.Decode(*s.last.Exchange)
		if err != nil {
			s.lacks("bytes of the answer " + s.last.Name)
		}
		switch s.code = firstError(reflect.ValueOf(response)); {
		case s.code == none:
			s.allowed = append(s.allowed, key)
		case s.code.isAny(againstPolicy...), s.code.isAny(unauthorized...) && !slices.Contains(s.allowed, key):
			s.skip("the target does not allow it")
		}
		return response
	}
}

var (
	// These are about the login and the operator's rules, and not the protocol.
	unauthorized  = []*kerr.Error{kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed, kerr.ClusterAuthorizationFailed}
	againstPolicy = []*kerr.Error{kerr.PolicyViolation, kerr.ThrottlingQuotaExceeded, kerr.TopicDeletionDisabled}
	// busy errors pass by themselves. A leader gives NOT_ENOUGH_REPLICAS also while it cannot verify a transaction.
	busy = []*kerr.Error{kerr.CoordinatorLoadInProgress, kerr.CoordinatorNotAvailable, kerr.ConcurrentTransactions, kerr.NotEnoughReplicas, kerr.LeaderNotAvailable}
	// moved errors send a client to look for the broker again.
	moved = []*kerr.Error{kerr.NotCoordinator, kerr.NotLeaderForPartition}
)

// ask gives the first answer that an ordinary client would act on.
func ask[R kmsg.Response](s *script, to *route, request kmsg.Request) R {
	return askAhead[R](s, to, request)()
}

// askAhead is ask for a request that the broker may hold: it sends now, and waits for the answer later.
func askAhead[R kmsg.Response](s *script, to *route, request kmsg.Request) (finish func() R) {
	receive := s.send(to, request)
	return func() (response R) {
		s.await("the broker is ready for "+kmsg.NameForKey(request.Key()), func() bool {
			if receive == nil {
				receive = s.send(to, request)
			}
			response, receive = receive().(R), nil
			if to.find != nil && s.code.isAny(moved...) {
				to.address = ""
				return false
			}
			return !s.code.isAny(busy...)
		})
		return response
	}
}

// tell is ask for a request of whose answer only the error matters.
func (s *script) tell(to *route, request kmsg.Request) code {
	ask[kmsg.Response](s, to, request)
	return s.code
}

// accepted is ask for a request that only sets the scene, and so must succeed.
func accepted[R kmsg.Response](s *script, to *route, request kmsg.Request) R {
	answer := ask[R](s, to, request)
	s.succeeded()
	return answer
}

// do is accepted for a request whose answer does not matter.
func (s *script) do(to *route, request kmsg.Request) { accepted[kmsg.Response](s, to, request) }
