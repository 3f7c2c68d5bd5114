package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// wrapped is a server behind a wrapper script. It takes its time over SIGTERM, which ends the wrapper at once.
const (
	wrapped = `sh -c "$SERVER"; echo the wrapper went on`
	server  = `trap 'sleep 0.2; echo shut down; exit' TERM; echo "version $VERSION is process $$"; while :; do sleep 60 & wait; done`
)

type trial struct {
	*Cluster
	t *testing.T
	// seen is the ids that the last Install was given as all.
	seen []int32
}

func brokers(ids ...int32) (nodes []cluster.Node) {
	for _, id := range ids {
		nodes = append(nodes, cluster.Node{ID: id, Broker: true})
	}
	return nodes
}

func boot(t *testing.T, proxied bool, ids ...int32) *trial {
	t.Setenv("KAFKALAB_HOME", t.TempDir())
	c := &trial{t: t}
	var err error
	c.Cluster, err = Boot(t.Context(), Plan{
		Nodes: brokers(ids...), Proxied: proxied,
		Listeners: func(cluster.Node) []Listener {
			return []Listener{{"clients", ForClients}, {"peers", ForPeers}, {"metrics", Direct}}
		},
		Ready: func(context.Context, driver.Connection, func(context.Context) error) error { return nil },
		Install: func(_ context.Context, added, all []*Node) error {
			c.seen = nil
			for _, n := range all {
				c.seen = append(c.seen, n.ID)
			}
			for _, n := range added {
				n.Command = Command{Args: []string{"sh", "-c", wrapped}, Dir: n.Dir, Env: []string{"SERVER=" + server, fmt.Sprint("VERSION=", n.ID, ".0")}}
			}
			return nil
		},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, c.Close())
		require.NoDirExists(t, c.dir)
	})
	return c
}

func (c *trial) do(action cluster.Action, id int32) {
	require.NoError(c.t, c.Do(c.t.Context(), action, id))
}

func (c *trial) log(id int32) string {
	dir := c.t.TempDir()
	require.NoError(c.t, c.SaveLogs(c.t.Context(), dir))
	log, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("node-%d.log", id)))
	require.NoError(c.t, err)
	return string(log)
}

// server waits until a node has started as a version, and returns the process behind its wrapper.
func (c *trial) server(id int32, version string) *ps.Process {
	var found []string
	require.Eventually(c.t, func() bool {
		found = regexp.MustCompile(`version ` + version + ` is process (\d+)\n`).FindStringSubmatch(c.log(id))
		return found != nil
	}, time.Minute, 10*time.Millisecond)
	pid, err := strconv.Atoi(found[1])
	require.NoError(c.t, err)
	return &ps.Process{Pid: int32(pid)}
}

func is(p *ps.Process, state string) bool {
	status, err := p.Status()
	return slices.Contains(status, state) || err != nil && state == ps.Zombie
}

func gone(p *ps.Process) bool { return is(p, ps.Zombie) }

func TestSignalsReachTheServerBehindAWrapper(t *testing.T) {
	c := boot(t, false, 1, 2, 3)
	first, second, third := c.server(1, "1.0"), c.server(2, "2.0"), c.server(3, "3.0")

	c.do(cluster.Pause, 1)
	require.True(t, is(first, ps.Stop))
	require.False(t, is(second, ps.Stop))
	c.do(cluster.Resume, 1)
	require.False(t, is(first, ps.Stop))

	c.do(cluster.Pause, 1)
	c.do(cluster.Stop, 1)
	require.True(t, gone(first))
	require.Contains(t, c.log(1), "shut down", "the server has its time, though the wrapper has gone")

	c.do(cluster.Kill, 2)
	require.True(t, gone(second))
	require.NotContains(t, c.log(2), "shut down")
	require.False(t, gone(third))
	require.NoError(t, c.Check(t.Context()))
	require.DirExists(t, c.nodes[1].Dir, "a node's data outlasts its process")
}

func TestACrashEndsTheRestOfTheNodeAndShowsItsLog(t *testing.T) {
	c := boot(t, false, 1)
	orphan := c.server(1, "1.0")
	nodes, err := c.Nodes(t.Context())
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(nodes[0].PID, syscall.SIGKILL))
	require.Eventually(t, func() bool { return c.Check(t.Context()) != nil }, time.Minute, 10*time.Millisecond)
	require.ErrorContains(t, c.Check(t.Context()), "node 1 died unplanned (signal: killed). The end of its log:\n    version 1.0")
	require.True(t, gone(orphan))
}

func TestANodeStartsAgainWithAnotherCommand(t *testing.T) {
	c := boot(t, false, 1, 2)
	old := c.server(1, "1.0")
	require.NoError(t, c.Replace(t.Context(), 1, func(n *Node) { n.Command.Env = append(n.Command.Env, "VERSION=new") }))
	require.True(t, gone(old))
	require.False(t, gone(c.server(1, "new")))
	require.False(t, gone(c.server(2, "2.0")))
	require.ErrorContains(t, c.Replace(t.Context(), 3, nil), "there is no node 3")
}

func TestNodesComeAndGo(t *testing.T) {
	c := boot(t, true, 1, 2)
	before := c.Connection().Bootstrap
	require.NoError(t, c.Add(t.Context(), brokers(5)...))
	require.Equal(t, []int32{1, 2, 5}, c.seen)
	require.False(t, gone(c.server(5, "5.0")))

	c.server(1, "1.0")
	require.ErrorContains(t, c.Remove(1), "it has not stopped")
	c.do(cluster.Kill, 1)
	require.NoError(t, c.Remove(1))
	after := c.Connection().Bootstrap
	require.Len(t, after, 2)
	require.Equal(t, before[1], after[0])
	require.ErrorContains(t, c.Do(t.Context(), cluster.Start, 1), "the nodes are [2 5]")
	require.True(t, strings.HasPrefix(c.log(1), "version 1.0"))
	require.ErrorContains(t, c.Add(t.Context(), brokers(1)...), "choose another id")
}

func TestOnlyKafkasProtocolGoesThroughTheProxy(t *testing.T) {
	for _, proxied := range []bool{false, true} {
		n := boot(t, proxied, 1).nodes[0]
		for name, ports := range n.Ports {
			require.Equal(t, proxied && name != "metrics", ports.Bound != ports.Advertised, name)
		}
		require.Equal(t, cluster.Address(n.Ports["clients"].Advertised), n.Address)
	}
}

func TestAnIsolationThatHoldsNothingHasMissed(t *testing.T) {
	defer func(usual time.Duration) { isolatePatience = usual }(isolatePatience)
	isolatePatience = 0
	c := boot(t, true, 1, 2)
	require.ErrorIs(t, c.Do(t.Context(), cluster.Isolate, 1), cluster.ErrMissed)
	c.do(cluster.Heal, 1)
}

func TestRunReturnsOnlyItsOwnOutput(t *testing.T) {
	n := &Node{Dir: filepath.Join(t.TempDir(), "node-1")}
	output, err := n.Run(t.Context(), Command{Args: []string{"echo", "first"}})
	require.NoError(t, err)
	require.Equal(t, "first\n", output)
	output, err = n.Run(t.Context(), Command{Args: []string{"sh", "-c", "echo second >&2; exit 3"}})
	require.EqualError(t, err, "exit status 3")
	require.Equal(t, "second\n", output)
}

func TestAnExitIsCountedThoughNobodyLooked(t *testing.T) {
	c := boot(t, false, 1)
	c.nodes[0].alterations++ // As after a fault of which it may die.
	for i, next := range []func(){
		func() { c.do(cluster.Heal, 1) },
		func() {
			_, err := c.Alter(t.Context(), cluster.Order{Action: cluster.WipeDisk, Node: 1})
			require.NoError(t, err)
			c.do(cluster.Start, 1)
		},
	} {
		c.nodes[0].child.Kill()
		next()
		nodes, err := c.Nodes(t.Context())
		require.NoError(t, err)
		require.Equal(t, cluster.Running, nodes[0].State)
		require.Equal(t, i+1, nodes[0].Exits)
	}
}
