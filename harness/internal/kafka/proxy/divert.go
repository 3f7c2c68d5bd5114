package proxy

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// advertising is the APIs whose responses name brokers' addresses. Produce and
// the fetches do so when a leader has moved (KIP-951).
var advertising = []kmsg.Key{
	kmsg.Metadata, kmsg.FindCoordinator, kmsg.DescribeCluster, kmsg.Produce, kmsg.Fetch, kmsg.ShareFetch, kmsg.ShareAcknowledge,
}

// divert puts the proxy's addresses in a response. One that cannot be read is
// an error: passed on, it could lead the client around the proxy.
func (p *Proxy) divert(request header, f frame) (frame, error) {
	if !p.diverts || !slices.Contains(advertising, request.api) {
		return f, nil
	}
	response, err := request.decodeResponse(f)
	if err != nil {
		return nil, err
	}
	addresses := slices.DeleteFunc(addressesIn(response), func(a address) bool { return *a.host == "" })
	if len(addresses) == 0 {
		return f, nil
	}
	for _, a := range addresses {
		front, err := p.frontOf(net.JoinHostPort(*a.host, strconv.Itoa(int(*a.port))))
		if err != nil {
			return nil, err
		}
		at := netip.MustParseAddrPort(front)
		*a.host, *a.port = at.Addr().String(), int32(at.Port())
	}
	return request.encodeResponse(response), nil
}

// address points into a response.
type address struct {
	host *string
	port *int32
}

func addressesIn(response kmsg.Response) []address {
	switch r := response.(type) {
	case *kmsg.MetadataResponse:
		return each(r.Brokers, func(b *kmsg.MetadataResponseBroker) address { return address{&b.Host, &b.Port} })
	case *kmsg.FindCoordinatorResponse:
		batched := each(r.Coordinators, func(b *kmsg.FindCoordinatorResponseCoordinator) address { return address{&b.Host, &b.Port} })
		return append(batched, address{&r.Host, &r.Port})
	case *kmsg.DescribeClusterResponse:
		return each(r.Brokers, func(b *kmsg.DescribeClusterResponseBroker) address { return address{&b.Host, &b.Port} })
	case *kmsg.ProduceResponse:
		return each(r.Brokers, func(b *kmsg.ProduceResponseBroker) address { return address{&b.Host, &b.Port} })
	case *kmsg.FetchResponse:
		return each(r.Brokers, func(b *kmsg.FetchResponseBroker) address { return address{&b.Host, &b.Port} })
	case *kmsg.ShareFetchResponse:
		return each(r.NodeEndpoints, func(b *kmsg.ShareFetchResponseNodeEndpoint) address { return address{&b.Host, &b.Port} })
	case *kmsg.ShareAcknowledgeResponse:
		return each(r.NodeEndpoints, func(b *kmsg.ShareAcknowledgeResponseNodeEndpoint) address { return address{&b.Host, &b.Port} })
	default:
		return nil
	}
}

func each[Broker any](brokers []Broker, addressOf func(*Broker) address) []address {
	var addresses []address
	for i := range brokers {
		addresses = append(addresses, addressOf(&brokers[i]))
	}
	return addresses
}
