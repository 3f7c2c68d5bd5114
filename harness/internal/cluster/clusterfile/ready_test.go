package clusterfile

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

func TestBrokersMustBeTheFilesNodes(t *testing.T) {
	brokers, err := kfake.NewCluster(kfake.NumBrokers(2))
	require.NoError(t, err)
	defer brokers.Close()
	await := func(ids ...int32) error {
		alive := func(context.Context) error { return nil }
		return (&File{ids: ids}).awaitBoot(t.Context(), driver.Connection{Bootstrap: brokers.ListenAddrs()[:len(ids)]}, alive)
	}
	require.NoError(t, await(0, 1))
	require.EqualError(t, await(1, 2), "node 1 calls itself broker 0; give it {id} as its id, or write nodes: [0, 1]")
	require.ErrorContains(t, await(0), `broker 1 tells clients to connect to "`+brokers.ListenAddrs()[1]+`"`)

	brokers.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		brokers.KeepControl()
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{{Host: "broker.invalid", Port: 9092}}
		return response, nil, true
	})
	require.ErrorContains(t, await(0), "have it advertise 127.0.0.1:{advertised}")
}
