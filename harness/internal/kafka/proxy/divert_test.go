package proxy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// naming is a response of each kind that names an address, with the first version that does.
func naming(host string, port int32) map[kmsg.Response]int16 {
	return map[kmsg.Response]int16{
		&kmsg.MetadataResponse{Brokers: []kmsg.MetadataResponseBroker{{NodeID: 2, Host: host, Port: port, Rack: kmsg.StringPtr("b")}}}: 0,
		&kmsg.FindCoordinatorResponse{Host: host, Port: port, Coordinators: []kmsg.FindCoordinatorResponseCoordinator{
			{Key: "found", Host: host, Port: port}, {Key: "not found", Port: -1, ErrorCode: 15},
		}}: 0,
		&kmsg.DescribeClusterResponse{Brokers: []kmsg.DescribeClusterResponseBroker{{NodeID: 2, Host: host, Port: port}}}: 0,
		&kmsg.ProduceResponse{Brokers: []kmsg.ProduceResponseBroker{{NodeID: 2, Host: host, Port: port}}}:                 10,
		&kmsg.FetchResponse{
			Brokers: []kmsg.FetchResponseBroker{{NodeID: 2, Host: host, Port: port}},
			Topics:  []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{RecordBatches: []byte("records")}}}},
		}: 16,
		&kmsg.ShareFetchResponse{NodeEndpoints: []kmsg.ShareFetchResponseNodeEndpoint{{NodeID: 2, Host: host, Port: port}}}:             0,
		&kmsg.ShareAcknowledgeResponse{NodeEndpoints: []kmsg.ShareAcknowledgeResponseNodeEndpoint{{NodeID: 2, Host: host, Port: port}}}: 0,
	}
}

// exchangesNaming has a call for each version of each of those responses.
func exchangesNaming(host string, port int32) map[string]call {
	calls := map[string]call{}
	for response, first := range naming(host, port) {
		for version := first; version <= response.MaxVersion(); version++ {
			response.SetVersion(version)
			request := response.RequestKind()
			if produce, ok := request.(*kmsg.ProduceRequest); ok {
				produce.Acks = -1
			}
			c := newCall("app", 1, request)
			c.response = c.encodeResponse(response)
			calls[fmt.Sprint(c.api.Name(), " v", version)] = c
		}
	}
	return calls
}

func TestOnlyTheAddressesInAResponseChange(t *testing.T) {
	s := newLink(t)
	front, err := s.frontOf("broker.invalid:9092")
	require.NoError(t, err)
	var port int32
	_, err = fmt.Sscanf(front, "127.0.0.1:%d", &port)
	require.NoError(t, err)

	caller, node := s.pair()
	diverted := exchangesNaming("127.0.0.1", port)
	for name, c := range exchangesNaming("broker.invalid", 9092) {
		require.Contains(t, string(c.response), "broker.invalid", name)
		caller.send(c.request)
		node.gets(c.request)
		node.send(c.response)
		require.Equal(t, diverted[name].response, caller.next(), name)
	}
}

func TestBrokersThatAdvertiseTheProxyAreNotRewritten(t *testing.T) {
	caller, node := newPeers(t).pair()
	for _, c := range exchangesNaming("broker.invalid", 9092) {
		c.goes(caller, node)
	}
}

func TestAResponseThatCouldLeadAroundTheProxyIsWithheld(t *testing.T) {
	metadata := exchangesNaming("broker.invalid", 9092)["Metadata v12"]
	for want, c := range map[string]call{
		"does not know version": {request: newCall("app", 1, &kmsg.MetadataRequest{Version: 99}).request, response: metadata.response},
		"Metadata response":     {request: metadata.request, response: frame{0, 0, 0, 5, 0, 0, 0, 1, 0}},
		"another request":       {request: heartbeat("app", 2).request, response: metadata.response},
	} {
		t.Run(want, func(t *testing.T) {
			s := newLink(t)
			caller, node := s.pair()
			caller.send(c.request)
			node.gets(c.request)
			node.send(c.response)
			caller.getsNothingMore()
			require.ErrorContains(t, <-s.broken, want)
		})
	}
}
