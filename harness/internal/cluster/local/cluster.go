package local

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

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

// RunTool runs a command in the first node's folder, with a log of its own, and returns what it printed.
func (c *Cluster) RunTool(ctx context.Context, command func(dir string) Command) (string, error) {
	c.mu.Lock()
	dir := c.nodes[0].Dir
	c.mu.Unlock()
	return (&Node{Dir: filepath.Join(c.dir, "tool")}).Run(ctx, command(dir))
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
