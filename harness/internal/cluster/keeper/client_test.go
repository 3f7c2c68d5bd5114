package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
)

type answering struct {
	cluster.Cluster
	answer error
}

func (a answering) Do(context.Context, cluster.Action, int32) error { return a.answer }

// Taken for any other error, it would end the attempt as if the lab had broken.
func TestAFaultThatMissedIsStillThatBeyondTheSocket(t *testing.T) {
	for _, answer := range []error{nil, errors.New("cannot isolate node 1: it is stopped"), fmt.Errorf("%w: nothing came", cluster.ErrMissed)} {
		server := rpc.NewServer()
		require.NoError(t, server.RegisterName("Keeper", &service{ctx: t.Context(), cluster: answering{answer: answer}}))
		near, far := net.Pipe()
		go server.ServeConn(far)
		client := &Client{rpc: rpc.NewClient(near)}

		err := client.Do(t.Context(), cluster.Isolate, 1)
		require.Equal(t, fmt.Sprint(answer), fmt.Sprint(err))
		require.Equal(t, errors.Is(answer, cluster.ErrMissed), errors.Is(err, cluster.ErrMissed))
		require.NoError(t, client.Close())
	}
}
