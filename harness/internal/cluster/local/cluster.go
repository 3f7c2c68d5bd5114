package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// Without a controller quorum, a controlled shutdown would wait five minutes for approval.
const stopTimeout = time.Minute

// Kafka's nodes send heartbeats at least every two seconds.
var isolatePatience = 10 * time.Second

// Cluster is a set of processes.
type Cluster struct {
	plan    Plan
	dir     string
	remover *process.Family
	// proxy is nil unless the plan asks for it.
	proxy *proxy.Proxy
	// proxyBroke is the first error of the proxy's own.
	proxyBroke atomic.Pointer[error]

	// adding guards ports, and is held throughout Add.
	adding sync.Mutex
	ports  cluster.Ports

	// mu guards the lists, and each node's State, Command, child and isolation. Only Close waits while it holds it.
	mu             sync.Mutex
	nodes, removed []*Node
	// highest is the id that was last given to an added broker.
	highest int32
}

// Connection names every broker.
func (c *Cluster) Connection() driver.Connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	var connection driver.Connection
	for _, n := range c.nodes {
		if n.Broker {
			connection.Bootstrap = append(connection.Bootstrap, n.Address)
		}
	}
	return connection
}

// Proxy is nil unless the cluster was booted behind it.
func (c *Cluster) Proxy() *proxy.Proxy { return c.proxy }

// Nodes lists the nodes.
func (c *Cluster) Nodes(context.Context) ([]cluster.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshots(), nil
}

func (c *Cluster) snapshots() []cluster.Node {
	var nodes []cluster.Node
	for _, n := range c.nodes {
		nodes = append(nodes, n.snapshot())
	}
	return nodes
}

// with works on a node under the lock.
func (c *Cluster) with(id int32, work func(*Node) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.nodes, func(n *Node) bool { return n.ID == id })
	if i < 0 {
		return cluster.NoSuchNode(id, c.snapshots())
	}
	return work(c.nodes[i])
}

// node is a copy, to use without the lock.
func (c *Cluster) node(id int32) (copied *Node, err error) {
	err = c.with(id, func(n *Node) error {
		copied = new(*n)
		return nil
	})
	return copied, err
}

// Do sends a node a real signal, starts it again, or cuts it off from the others.
func (c *Cluster) Do(ctx context.Context, action cluster.Action, id int32) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if action == cluster.Heal {
		c.letExit(ctx, id)
	}
	var changed *Node // A copy, to use without the lock. It stays nil if the node was started.
	err := c.with(id, func(n *Node) error {
		if action == cluster.Isolate && c.proxy == nil {
			return errors.New("this cluster has no proxy to isolate a node with; start one without --no-proxy")
		}
		before := n.snapshot()
		after, err := before.After(action)
		if err != nil {
			return err
		}
		if slices.Contains([]cluster.State{cluster.Stopped, cluster.Crashed, cluster.Exited}, before.State) {
			return c.start(n)
		}
		// The state changes first, or Check could take the exit for a crash.
		c.setState(n, after)
		changed = new(*n)
		return nil
	})
	if changed == nil {
		return err
	}
	switch action {
	case cluster.Isolate:
		return awaitCut(ctx, id, changed.isolation)
	case cluster.Kill:
		changed.child.Kill()
		return nil
	case cluster.Stop:
		return changed.stop(ctx)
	case cluster.Pause:
		return changed.child.Pause(ctx)
	default:
		return changed.child.Resume(ctx)
	}
}

func (c *Cluster) setState(n *Node, state cluster.State) {
	if n.disk != nil {
		n.disk.SetFull(state == cluster.DiskFull)
	}
	if n.fakeClock && state != cluster.ClockSkewed {
		_ = n.setClock(0) // Fails only on a full disk, which Check reports.
	}
	if state == cluster.Stopped {
		n.Exits = n.snapshot().Exits
	}
	n.State = state
	// A node that is killed stays cut off until it starts, or what the cut held would slip out first.
	if n.isolation != nil && state != cluster.Stopped {
		n.isolation.Lift()
		n.isolation = nil
	}
	if state == cluster.Isolated {
		n.isolation = c.proxy.Impair(proxy.Around(n.ID), proxy.Effect{})
	}
}

// awaitCut proves that an isolation struck. A node whose isolation missed still needs healing.
func awaitCut(ctx context.Context, id int32, cut *proxy.Impairment) error {
	return await.Until(ctx, isolatePatience, func(context.Context) error {
		if cut.Struck() == 0 {
			return fmt.Errorf("%w: in %v, nothing between node %d and the others came through the proxy", cluster.ErrMissed, isolatePatience, id)
		}
		return nil
	})
}

func (c *Cluster) start(n *Node) error {
	if n.child != nil && !n.child.Exited() {
		return fmt.Errorf("node %d is still shutting down", n.ID)
	}
	n.Exits = n.snapshot().Exits
	c.setState(n, cluster.Running)
	command, err := n.withClock(n.Command)
	var child *process.Child
	if err == nil {
		child, _, err = n.launch(command, n.disk)
	}
	if err != nil {
		n.State = cluster.Stopped
		return fmt.Errorf("could not start node %d: %w", n.ID, err)
	}
	n.child = child
	return nil
}

// Check reports a node that exited though nobody asked it to, a proxy that broke, or a full disk.
func (c *Cluster) Check(context.Context) error {
	// This comes first, because a node that dies of it cannot log why.
	if err := requireRoom(filepath.Dir(c.dir), leastRoom); err != nil {
		return err
	}
	if err := c.proxyBroke.Load(); err != nil {
		return *err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.nodes {
		if n.snapshot().State == cluster.Crashed {
			return n.crashError()
		}
	}
	return nil
}

// SaveLogs copies each node's log, which spans its restarts.
func (c *Cluster) SaveLogs(_ context.Context, dir string) error {
	c.mu.Lock()
	nodes := slices.Concat(c.nodes, c.removed)
	c.mu.Unlock()
	for _, n := range nodes {
		log, err := n.readLog(0)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(n.logPath())), log, 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close kills the nodes and removes their data.
func (c *Cluster) Close() error {
	c.adding.Lock()
	defer c.adding.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.nodes {
		n.State = cluster.Stopped
		n.child.Kill()
	}
	if c.proxy != nil {
		c.proxy.Close()
	}
	c.ports.Release()
	return c.remover.Close()
}
