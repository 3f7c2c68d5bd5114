package driver

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/history"
)

func TestOnlyACertainRefusalIsRejected(t *testing.T) {
	of := func(err *kerr.Error) Receipt { return Receipt{Err: err, Code: err.Code} }
	require.Equal(t, history.Acked, Receipt{}.Status(true))
	require.Equal(t, history.Rejected, of(kerr.InvalidRecord).Status(true))
	require.Equal(t, history.Rejected, of(kerr.NotEnoughReplicas).Status(false))
	require.Equal(t, history.Unknown, of(kerr.NotEnoughReplicas).Status(true))
	for _, doubtful := range []Receipt{of(kerr.NotLeaderForPartition), of(kerr.NotEnoughReplicasAfterAppend), of(kerr.RequestTimedOut), {Err: errors.New("closed")}} {
		require.Equal(t, history.Unknown, doubtful.Status(false), doubtful.Err)
	}
}
