package process

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClosingEndsEvenAPausedChildAndRemovesTheScratch(t *testing.T) {
	scratch := t.TempDir()
	family, err := NewFamily(scratch)
	require.NoError(t, err)
	child, err := family.Start(exec.Command("sleep", "600"))
	require.NoError(t, err)
	require.NoError(t, child.Pause(t.Context()))

	require.NoError(t, family.Close())
	require.ErrorContains(t, child.Wait(t.Context()), "killed")
	require.NoDirExists(t, scratch)
}

func TestTerminateReachesAPausedChild(t *testing.T) {
	family, err := NewFamily("")
	require.NoError(t, err)
	defer family.Close()
	child, err := family.Start(exec.Command("sleep", "600"))
	require.NoError(t, err)
	require.NoError(t, child.Pause(t.Context()))
	require.NoError(t, child.Terminate(t.Context()))
	require.Contains(t, child.Status(), "terminated")
}
