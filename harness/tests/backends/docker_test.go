//go:build docker

package backends

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/docker"
)

// TestDocker never skips: without an engine, it fails. See scripts/test-docker.sh.
func TestDocker(t *testing.T) {
	backend := docker.New(docker.Options{Timers: cluster.Fast, Log: func(text string) { t.Log(text) }})
	keepsTheContract(t, subject{backend: backend, actions: cluster.Actions, crash: func(t *testing.T, n cluster.Node) {
		listed, err := exec.Command("docker", "ps", "--filter", "label=kafkalab.cluster", "--format", "{{.ID}} {{.Ports}}").Output()
		require.NoError(t, err)
		for line := range strings.Lines(string(listed)) {
			if id, ports, _ := strings.Cut(line, " "); strings.Contains(ports, n.Address+"->") {
				require.NoError(t, exec.Command("docker", "kill", id).Run())
				return
			}
		}
		require.Fail(t, "no container publishes "+n.Address, "%s", listed)
	}})
}
