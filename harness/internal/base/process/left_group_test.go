//go:build linux

package process

import (
	"bufio"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
)

func TestSignalsReachAProcessThatLeftItsGroup(t *testing.T) {
	const server = `sh -c 'echo $$; exec sleep 3600'`
	for name, script := range map[string]string{
		"under timeout":           "exec timeout 600 " + server,
		"in a session of its own": "setsid " + server + " & wait",
		"with no environment":     "env -i setsid " + server + " & wait",
		"as an orphan":            "(setsid " + server + " &); exec sleep 3600",
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("sh", "-c", script)
			output, err := cmd.StdoutPipe()
			require.NoError(t, err)
			child, err := StartGroup(cmd, "")
			require.NoError(t, err)
			defer child.Kill()
			line, err := bufio.NewReader(output).ReadString('\n')
			require.NoError(t, err)
			pid, err := strconv.Atoi(strings.TrimSpace(line))
			require.NoError(t, err)
			is := func(state string) bool {
				status, err := (&ps.Process{Pid: int32(pid)}).Status()
				return slices.Contains(status, state) || err != nil && state == ps.Zombie
			}

			require.NoError(t, child.Pause(t.Context()))
			require.True(t, is(ps.Stop))
			require.NoError(t, child.Resume(t.Context()))
			require.False(t, is(ps.Stop))
			child.Kill()
			require.True(t, is(ps.Zombie), "it is gone")
		})
	}
}
