package proxy

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestRewriteChangesOneAPIBothWays(t *testing.T) {
	s := newLink(t)
	s.Rewrite(kmsg.Heartbeat, func(request kmsg.Request) func(kmsg.Response) {
		request.(*kmsg.HeartbeatRequest).Group = "a longer name"
		return func(response kmsg.Response) { response.(*kmsg.HeartbeatResponse).ErrorCode = 27 }
	})
	caller, node := s.pair()
	for _, version := range []int16{3, 4} { // The header has tags from version 4.
		sent := newCall("app", 1, &kmsg.HeartbeatRequest{Version: version})
		caller.send(sent.request)
		node.gets(newCall("app", 1, &kmsg.HeartbeatRequest{Version: version, Group: "a longer name"}).request)
		node.send(sent.response)
		caller.gets(sent.encodeResponse(&kmsg.HeartbeatResponse{Version: version, ErrorCode: 27}))
	}
	produce(2).goes(caller, node)
}

func TestARequestThatCannotBeRewrittenIsNotPassedOn(t *testing.T) {
	s := newLink(t)
	s.Rewrite(kmsg.Heartbeat, func(kmsg.Request) func(kmsg.Response) { return nil })
	caller, node := s.pair()
	caller.send(newCall("app", 1, &kmsg.HeartbeatRequest{Version: 99}).request)
	node.getsNothingMore()
	require.ErrorContains(t, <-s.broken, "does not know version 99")
}
