//go:build docker

package clusters

// These need an engine, and fail without one. See scripts/test-docker.sh.

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

const defaultImage = "apache/kafka:4.1.2"

func docker(t testing.TB, args ...string) string {
	t.Helper()
	output, err := exec.Command("docker", args...).Output()
	require.NoError(t, err, args)
	return strings.TrimSpace(string(output))
}

// watchEngine returns a function that lists the lab's containers and networks that are new since now.
func watchEngine(t testing.TB) (added func() []string) {
	list := func() []string {
		const ours = "label=kafkalab.cluster"
		return strings.Fields(docker(t, "ps", "--all", "--filter", ours, "--format", "{{.Names}}") + "\n" + docker(t, "network", "ls", "--quiet", "--filter", ours))
	}
	before := list()
	return func() []string {
		return slices.DeleteFunc(list(), func(name string) bool { return slices.Contains(before, name) })
	}
}

func containersIn(names []string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "kafkalab-") })))
}

func TestDockerIsTakenWithoutJavaAndServesFaultsByHand(t *testing.T) {
	u, added := usertest.New(t), watchEngine(t)
	u.Env = []string{"JAVA_HOME=" + u.Path("no java")}
	u.BringUp("--topology", "split", "--broker-set", "num.io.threads=5")
	require.Contains(t, u.Run(0, "status").Stdout.String(), "Apache Kafka 4.1.2 (docker, fast timers) is up")
	containers := containersIn(added())
	require.Len(t, containers, 4)
	for _, name := range containers {
		require.Regexp(t, `^9092/tcp -> 127\.0\.0\.1:\d+$`, docker(t, "port", name))
	}
	require.Contains(t, docker(t, "logs", containers[0]), "num.io.threads = 5")

	for _, step := range [][2]string{
		{"isolate", "isolated"}, {"kill", "stopped"}, {"heal", "running"},
		{"pause", "paused"}, {"kill", "stopped"}, {"start", "running"},
		{"pause", "paused"}, {"stop", "stopped"}, {"heal", "running"},
	} {
		require.Regexp(t, `(?m)^2 +broker +`+step[1], u.Run(0, "fault", step[0], "2").Stdout.String())
	}
	require.Equal(t, "2", docker(t, "inspect", "--format", "{{len .NetworkSettings.Networks}}", containers[1]))

	u.Run(0, "fault", "pause", "1")
	u.Run(0, "fault", "isolate", "3")
	u.Run(0, "down")
	require.Empty(t, added())
}

func TestDockerBrokerThatCannotBootShowsWhy(t *testing.T) {
	u, added := usertest.New(t), watchEngine(t)
	said := u.Run(2, "run", "order", "--backend", "docker", "--broker-set", "num.io.threads=many").Stderr.String()
	require.Contains(t, said, "died unplanned")
	require.Contains(t, said, "Invalid value many for configuration num.io.threads")
	require.Empty(t, added())
}

func TestDockerInterruptedBootLeavesNothing(t *testing.T) {
	u, added := usertest.New(t), watchEngine(t)
	running := u.Start("run", "order", "--backend", "docker")
	usertest.Eventually(t, "the boot has begun", func() bool { return len(added()) > 0 })
	require.NoError(t, running.Cmd.Process.Signal(os.Interrupt))
	_ = running.Cmd.Wait()
	require.Contains(t, running.Stderr.String(), "interrupted")
	require.Empty(t, added())
}

func TestDockerImageIsAskedForItsVersion(t *testing.T) {
	u, added := usertest.New(t), watchEngine(t)
	require.Contains(t, u.Run(2, "run", "order", "--image", defaultImage, "--kafka", "4.0.2").Stderr.String(), "--image holds Kafka 4.1.2, but --kafka asks for 4.0.2")
	require.Contains(t, u.Run(2, "run", "order", "--image", "127.0.0.1:1/none").Stderr.String(), "could not get the image 127.0.0.1:1/none")
	require.Empty(t, added())
}
