package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFaultByHandDoesNotSpoilARun(t *testing.T) {
	u := newUser(t)
	u.bringUp("--backend", "kfake")
	u.midRun()
	require.Contains(t, u.run(2, "fault", "kill", "1").stderr.String(), "a run is using the cluster")
	require.Contains(t, u.run(2, "run", "order/per-key").stderr.String(), "another run is using the cluster that is up; wait for it")
}
