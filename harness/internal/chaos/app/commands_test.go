package app

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/chaos/scenario"
)

func TestAQueryEndsThoughADaemonHoldsItsOutput(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("no setsid")
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	daemon := []string{"sh", "-c", `setsid sh -c 'echo $$; exec sleep 3600' 2>/dev/null & wait`}
	err := Program{App: &scenario.App{Query: daemon}}.Query(ctx, Setting{}, func(line []byte) {
		pid, err := strconv.Atoi(string(line))
		require.NoError(t, err)
		t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
		interrupt()
	})
	require.ErrorContains(t, err, "the output command failed")
}
