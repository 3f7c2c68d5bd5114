package external

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// gate hangs up on new connections while a file exists, as the published port of a dead broker does.
type gate struct {
	net.Listener
	file string
}

func (g gate) Accept() (net.Conn, error) {
	for {
		connection, err := g.Listener.Accept()
		if _, missing := os.Stat(g.file); err != nil || missing != nil {
			return connection, err
		}
		_ = connection.Close()
	}
}

const (
	working   = "kill: [touch, 'down-{id}']\nstart: [rm, 'down-{id}']\n"
	impatient = "timeout: 1s\n"
)

// attachTo opens brokers 0 to 2, each of which is down while dir has a file down-ID.
func attachTo(t *testing.T, faultsFile string) (c cluster.Cluster, dir string) {
	t.Parallel()
	dir = t.TempDir()
	id := -1
	theirs, err := kfake.NewCluster(kfake.ListenFn(func(network, address string) (net.Listener, error) {
		id++
		listener, err := net.Listen(network, address)
		return gate{listener, filepath.Join(dir, fmt.Sprint("down-", id))}, err
	}))
	require.NoError(t, err)
	t.Cleanup(theirs.Close)
	faults, err := ReadFaults(write(t, dir, faultsFile))
	require.NoError(t, err)
	backend := New(Options{Connection: driver.Connection{Bootstrap: theirs.ListenAddrs()}, Faults: faults})
	_, err = backend.Prepare(t.Context())
	require.NoError(t, err)
	c, err = backend.Open(t.Context(), cluster.Layout{})
	require.NoError(t, err)
	return c, dir
}

func TestOnlyWhatThisRunDidIsUndone(t *testing.T) {
	c, dir := attachTo(t, working+impatient)
	someoneElses, ours := filepath.Join(dir, "down-0"), filepath.Join(dir, "down-1")
	require.NoError(t, os.WriteFile(someoneElses, nil, 0o600))

	require.ErrorContains(t, c.Do(t.Context(), cluster.Kill, 0), "did not kill node 0, because it does not answer")
	require.NoError(t, c.Do(t.Context(), cluster.Heal, 0))
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	require.FileExists(t, ours)
	require.NoError(t, c.Close())
	require.NoFileExists(t, ours)
	require.FileExists(t, someoneElses)
}

func TestAFaultThatMissesIsAnError(t *testing.T) {
	c, _ := attachTo(t, "kill: [echo, '{id}']\nstart: [rm, 'down-{id}']\n"+impatient)
	err := c.Do(t.Context(), cluster.Kill, 1)
	require.ErrorContains(t, err, "line 1: the command to kill node 1 succeeded, but")
	require.ErrorContains(t, err, "still answers")
	require.NoError(t, c.Do(t.Context(), cluster.Heal, 1), "start fails, but had nothing to do")
}

func TestAStartThatMissesIsAnError(t *testing.T) {
	c, _ := attachTo(t, "kill: [touch, 'down-{id}']\nstart: [echo, '{id}']\n"+impatient)
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	require.ErrorContains(t, c.Do(t.Context(), cluster.Start, 1), "to bring node 1 back succeeded, but")
}

func TestABrokerThatRestartsByItselfIsAnError(t *testing.T) {
	c, dir := attachTo(t, working)
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	require.NoError(t, os.Remove(filepath.Join(dir, "down-1")))
	require.ErrorContains(t, c.Do(t.Context(), cluster.Heal, 1), "node 1 came back before the lab started it")
}

func TestAFailedCommandShowsItsOutputAndIsUndone(t *testing.T) {
	c, dir := attachTo(t, "start: [rm, 'down-{id}']\nkill: [sh, -c, 'touch down-{id}; echo not allowed >&2; exit 7', hunter2]\n")
	err := c.Do(t.Context(), cluster.Kill, 2)
	require.ErrorContains(t, err, "line 2: the command to kill node 2 failed: exit status 7. Its output:\n    not allowed")
	require.NotContains(t, err.Error(), "hunter2")
	require.NoError(t, c.Do(t.Context(), cluster.Heal, 2))
	require.NoFileExists(t, filepath.Join(dir, "down-2"))
}

func TestACommandThatHangsIsEnded(t *testing.T) {
	c, _ := attachTo(t, "kill: [sleep, '60{id}']\nstart: [echo, '{id}']\n"+impatient)
	require.ErrorContains(t, c.Do(t.Context(), cluster.Kill, 1), "did not end within 1s")
}

func TestArgumentsReachNoShell(t *testing.T) {
	c, dir := attachTo(t, "kill: [touch, 'down-{id}', 'a b; $HOME *']\nstart: [rm, 'down-{id}']\n")
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	require.FileExists(t, filepath.Join(dir, "a b; $HOME *"))
}

func TestWhatStartLeavesInTheBackgroundOutlivesTheRun(t *testing.T) {
	c, dir := attachTo(t, "kill: [touch, 'down-{id}']\nstart: [sh, -c, 'rm down-{id}; sleep 600 & echo $! >pid']\n")
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	require.NoError(t, c.Close())
	text, err := os.ReadFile(filepath.Join(dir, "pid"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL), "it was still there")
}

// As with ssh or docker, the command only asks for the stop, which happens elsewhere, and waits for it.
const remoteStop = `stop: [sh, -c, 'touch asked; until [ -e down-{id} ]; do sleep 0.01; done']
start: [rm, -f, 'down-{id}']
`

func TestAStopThatIsInterruptedIsSeenThroughAndUndone(t *testing.T) {
	c, dir := attachTo(t, remoteStop)
	ctx, interrupt := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- c.Do(ctx, cluster.Stop, 1) }()
	require.Eventually(t, func() bool { return exists(filepath.Join(dir, "asked")) }, time.Minute, time.Millisecond)
	interrupt()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "down-1"), nil, 0o600))

	require.NoError(t, <-stopped, "a start must not overtake the stop")
	require.NoError(t, c.Close())
	require.NoFileExists(t, filepath.Join(dir, "down-1"))
}

func TestOnlyTheFilesTimeoutBoundsAStart(t *testing.T) {
	c, dir := attachTo(t, "kill: [touch, 'down-{id}']\nstart: [sh, -c, 'sleep 1; rm down-{id}']\n")
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	cleanup, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	require.NoError(t, c.Do(cleanup, cluster.Heal, 1))
	require.NoFileExists(t, filepath.Join(dir, "down-1"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestOnlyAnUnplannedDeathFailsTheCheck(t *testing.T) {
	c, dir := attachTo(t, working)
	require.NoError(t, c.Do(t.Context(), cluster.Kill, 1))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "down-2"), nil, 0o600))
	err := c.Check(t.Context())
	require.ErrorContains(t, err, "node 2 stopped answering")
	require.NotContains(t, err.Error(), "node 1")

	require.NoError(t, os.Remove(filepath.Join(dir, "down-2")))
	require.NoError(t, c.Check(t.Context()))
}
