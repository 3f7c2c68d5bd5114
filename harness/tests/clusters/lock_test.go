package clusters

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func TestAFaultByHandDoesNotSpoilARun(t *testing.T) {
	u := usertest.New(t)
	u.BringUp("--backend", "kfake")
	u.MidRun()
	require.Contains(t, u.Run(2, "fault", "kill", "1").Stderr.String(), "a run is using the cluster")
	require.Contains(t, u.Run(2, "run", "order/per-key").Stderr.String(), "another run is using the cluster that is up; wait for it")
}
