package process

import (
	"bufio"
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestACommandThatLeftItsGroupIsNotTakenForPausedAndIsStillKilled(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("no setsid")
	}
	cmd := exec.Command("setsid", "sh", "-c", "echo left; exec sleep 3600")
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	child, err := StartGroup(cmd, "")
	require.NoError(t, err)
	defer child.Kill()
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.Error(t, child.Pause(ctx))
	child.Kill()
	require.Equal(t, "signal: killed", child.Status())
}
