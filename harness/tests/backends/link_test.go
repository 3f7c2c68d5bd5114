package backends

import (
	"context"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/proxy"
)

// breakALink shows that a client can be kept behind a proxy, whatever addresses the backend advertises.
func (c *trial) breakALink(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	link, fronts, err := proxy.Divert(c.Connection().Bootstrap, func(err error) { t.Error(err) })
	require.NoError(t, err)
	defer link.Close()
	// First, as a client fetches as soon as it is made.
	cut := link.Impair(proxy.Path{From: proxy.AnyNode, To: proxy.Clients}, proxy.Effect{})
	client := connect(t, fronts[0], kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond))
	defer client.Close()

	polled := make(chan kgo.Fetches, 1)
	go func() { polled <- client.PollFetches(ctx) }()
	require.Eventually(t, func() bool { return cut.Struck() > 0 }, patience, time.Millisecond)
	require.Empty(t, polled)
	cut.Lift()
	require.Len(t, (<-polled).Records(), 1)

	described, err := kadm.NewClient(client).BrokerMetadata(ctx)
	require.NoError(t, err)
	require.Len(t, described.Brokers, len(c.brokers))
	for _, seen := range described.Brokers {
		for _, broker := range c.brokers {
			require.NotEqual(t, broker.Address, net.JoinHostPort(seen.Host, strconv.Itoa(int(seen.Port))), "the way around the link")
		}
	}
}
