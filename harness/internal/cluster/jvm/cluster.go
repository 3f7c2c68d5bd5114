package jvm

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

	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// Without a controller quorum, a controlled shutdown would wait five minutes for approval.
const stopTimeout = time.Minute

// Cluster is a set of Kafka processes.
type Cluster struct {
	backend *Backend
	plan    blueprint
	dir     string
	family  *process.Family
	ports   cluster.Ports
	nodes   []*node
	// proxy is nil, and encrypted empty, unless the plan asks for them.
	proxy     *proxy.Proxy
	encrypted driver.Connection
	// proxyBroke is the first error of the proxy's own.
	proxyBroke atomic.Pointer[error]

	// mu guards each node's State, child and isolation. It is never held while waiting.
	mu sync.Mutex
}

type node struct {
	// State is what the lab asked for; snapshot adds what really happened.
	cluster.Node
	dir   string
	child *process.Child
	// isolation is nil unless the node is cut off from the others.
	isolation *proxy.Impairment
}

func (n *node) snapshot() cluster.Node {
	now := n.Node
	switch {
	case n.child == nil:
	case !n.child.Exited():
		now.PID = n.child.PID()
	case n.State != cluster.Stopped:
		now.State = cluster.Crashed
	}
	return now
}

// Connection names every broker.
func (c *Cluster) Connection() driver.Connection {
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

// Encrypted is the way in through the TLS listener, if there is one.
func (c *Cluster) Encrypted() driver.Connection { return c.encrypted }

// Nodes lists the nodes.
func (c *Cluster) Nodes(context.Context) ([]cluster.Node, error) { return c.snapshots(), nil }

func (c *Cluster) snapshots() []cluster.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	var nodes []cluster.Node
	for _, n := range c.nodes {
		nodes = append(nodes, n.snapshot())
	}
	return nodes
}

// Do sends a node a real signal, starts it again, or cuts it off from the others.
func (c *Cluster) Do(ctx context.Context, action cluster.Action, id int32) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	nodes := c.snapshots()
	i := slices.IndexFunc(nodes, func(n cluster.Node) bool { return n.ID == id })
	if i < 0 {
		return cluster.NoSuchNode(id, nodes)
	}
	if action == cluster.Isolate && c.proxy == nil {
		return errors.New("this cluster has no proxy to isolate a node with; start one without --no-proxy")
	}
	n, before := c.nodes[i], nodes[i].State
	after, err := nodes[i].After(action)
	if err != nil {
		return err
	}
	if before == cluster.Stopped || before == cluster.Crashed {
		return c.start(n)
	}

	// The state changes first, or Check could take the exit for a crash.
	c.mu.Lock()
	n.State = after
	child := n.child
	// A node that is killed stays cut off until it starts, or what the cut held would slip out first.
	if after != cluster.Stopped {
		c.setIsolated(n, after == cluster.Isolated)
	}
	c.mu.Unlock()
	switch action {
	case cluster.Isolate:
		return nil
	case cluster.Kill:
		child.Kill()
		return nil
	case cluster.Stop:
		return stop(ctx, id, child)
	case cluster.Pause:
		return child.Pause(ctx)
	default:
		return child.Resume(ctx)
	}
}

func (c *Cluster) setIsolated(n *node, isolated bool) {
	if n.isolation != nil {
		n.isolation.Lift()
		n.isolation = nil
	}
	if isolated {
		n.isolation = c.proxy.Impair(proxy.Path{From: proxy.End(n.ID), To: proxy.AnyNode, BothWays: true}, proxy.Effect{})
	}
}

func stop(ctx context.Context, id int32, child *process.Child) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	if err := child.Terminate(ctx); err != nil {
		child.Kill()
		return fmt.Errorf("node %d did not finish its controlled shutdown, which needs a controller quorum, and was killed: %w", id, err)
	}
	return nil
}

func (c *Cluster) start(n *node) error {
	log, err := os.OpenFile(filepath.Join(n.dir, logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := c.backend.command(n.dir, c.plan.flags, "kafka.Kafka", configFile)
	cmd.Stdout, cmd.Stderr = log, log

	c.mu.Lock()
	defer c.mu.Unlock()
	if n.child != nil && !n.child.Exited() {
		return fmt.Errorf("node %d is still shutting down", n.ID)
	}
	child, err := c.family.Start(cmd)
	if err == nil {
		n.child, n.State = child, cluster.Running
		c.setIsolated(n, false)
	}
	return err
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
			log, err := os.ReadFile(filepath.Join(n.dir, logFile))
			return errors.Join(cluster.CrashError(n.ID, n.child.Status(), log), err)
		}
	}
	return nil
}

// SaveLogs copies each node's log, which spans its restarts.
func (c *Cluster) SaveLogs(_ context.Context, dir string) error {
	for _, n := range c.nodes {
		log, err := os.ReadFile(filepath.Join(n.dir, logFile))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("node-%d.log", n.ID)), log, 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close kills the nodes and removes their data.
func (c *Cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.nodes {
		n.State = cluster.Stopped
		if n.child != nil {
			n.child.Kill()
		}
	}
	if c.proxy != nil {
		c.proxy.Close()
	}
	c.ports.Release()
	return c.family.Close()
}
