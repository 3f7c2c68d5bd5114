package protocol

import (
	"fmt"
	"net"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/wire"
)

// spoken has the versions that the checks can fill in. They send the usual one, or the nearest that the target
// has. It is an old one, so that a flaw in a newer encoding fails the check of that encoding, and not every check.
// InitProducerId is the exception: many claims rest on it, so it has the version that clients choose.
var spoken = map[kmsg.Key]struct{ oldest, usual, newest int16 }{
	kmsg.ApiVersions: {0, 0, 5}, kmsg.Metadata: {1, 7, 13},
	kmsg.Produce: {3, 7, 11}, kmsg.Fetch: {4, 11, 12}, kmsg.ListOffsets: {1, 3, 10},
	kmsg.FindCoordinator: {1, 2, 3}, kmsg.OffsetCommit: {2, 7, 9}, kmsg.OffsetFetch: {2, 5, 7},
	kmsg.JoinGroup: {1, 5, 9}, kmsg.SyncGroup: {0, 3, 4}, kmsg.Heartbeat: {0, 3, 4}, kmsg.LeaveGroup: {0, 1, 5},
	kmsg.DescribeGroups: {0, 4, 5}, kmsg.DeleteGroups: {0, 1, 2}, kmsg.ConsumerGroupHeartbeat: {0, 1, 1},
	// Later versions of these, and of Produce, are for a transaction protocol that adds partitions by itself.
	kmsg.InitProducerID: {0, 4, 4}, kmsg.AddPartitionsToTxn: {0, 1, 3}, kmsg.EndTxn: {0, 1, 3},
	kmsg.AddOffsetsToTxn: {0, 1, 3}, kmsg.TxnOffsetCommit: {0, 2, 3},
	kmsg.CreateTopics: {4, 4, 7}, kmsg.DeleteTopics: {0, 3, 5}, kmsg.CreatePartitions: {0, 1, 3}, kmsg.DeleteRecords: {0, 1, 2},
	kmsg.DescribeConfigs: {1, 2, 4}, kmsg.IncrementalAlterConfigs: {0, 0, 1},
}

// needs skips the check on a target that lacks one of these requests. Call it before the first request, for probe to see.
func (s *script) needs(keys ...kmsg.Key) {
	for _, key := range keys {
		s.versions(key, spoken[key].oldest, spoken[key].newest)
	}
}

// versions is needs for some versions of a request. It gives those that the target has.
func (s *script) versions(key kmsg.Key, oldest, newest int16) []int16 {
	return note(s, "versions of "+key.Name(), func(t *lab.T) []int16 { return wire.Versions(t, key, oldest, newest) })
}

// use sends a request in one version from now on.
func (s *script) use(key kmsg.Key, version int16) {
	if s.chosen == nil {
		s.chosen = map[kmsg.Key]int16{}
	}
	s.chosen[key] = version
}

// since makes a check need a version of a request, or a later one.
func (s *script) since(key kmsg.Key, oldest int16) {
	s.use(key, s.versions(key, oldest, spoken[key].newest)[0])
}

func (s *script) version(key kmsg.Key) int16 {
	if version, ok := s.chosen[key]; ok {
		return version
	}
	common := wire.Versions(s.t, key, spoken[key].oldest, spoken[key].newest)
	return min(max(spoken[key].usual, common[0]), common[len(common)-1])
}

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
		if request.SetVersion(s.version(key)); to.conn == nil {
			to.conn = wire.Dial(s.t, to.address)
		}
		event = to.conn.Send(request)
	}
	return func() kmsg.Response {
		if s.last, s.code = event(), none; s.last.Exchange == nil || s.last.Exchange.Key != request.Key() {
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

// code is an error code, which prints with its name.
type code int16

const none code = 0

func is(err *kerr.Error) code { return code(err.Code) }

func (c code) isAny(errs ...*kerr.Error) bool {
	return slices.ContainsFunc(errs, func(err *kerr.Error) bool { return c == is(err) })
}

func (c code) isRetriable() bool { return kerr.IsRetriable(kerr.ErrorForCode(int16(c))) }

func (c code) String() string {
	switch err := kerr.TypedErrorForCode(int16(c)); {
	case c == none:
		return "no error"
	case is(err) == c:
		return fmt.Sprintf("%s (%d)", err.Message, c)
	default:
		return fmt.Sprintf("error %d", c)
	}
}

// firstError looks through a whole answer, since each API keeps its errors in other places.
func firstError(v reflect.Value) (found code) {
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		if field := v.FieldByName("ErrorCode"); field.IsValid() {
			found = code(field.Int())
		}
		for i := 0; found == none && i < v.NumField(); i++ {
			found = firstError(v.Field(i))
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		for i := 0; found == none && i < v.Len(); i++ {
			found = firstError(v.Index(i))
		}
	}
	return found
}
