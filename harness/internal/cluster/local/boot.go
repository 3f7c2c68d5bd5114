package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"kafkalab/harness/internal/base/disk"
	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/proxy"
)

const (
	mostBoots = 3
	// Under leastRoom, brokers are about to fail in ways that a verdict would blame on them.
	leastRoom, roomToBoot = 16 << 20, 64 << 20
)

// Boot starts over on other ports if one is taken. A node is not handed its
// sockets, so any program may take a port in the seconds before the node binds it.
func Boot(ctx context.Context, plan Plan) (*Cluster, error) {
	for boots := 1; ; boots++ {
		c, err := bootOnce(ctx, plan)
		switch {
		case !errors.Is(err, syscall.EADDRINUSE):
			return c, err
		case boots == mostBoots:
			return nil, fmt.Errorf("%w, in each of %d boots; stop whatever takes ports from 20000 to 29999 or, if a cluster file gives one {port} to two listeners, name another under ports", err, boots)
		}
		plan.Log(fmt.Sprintf("%v; booting again on other ports", err))
	}
}

func bootOnce(ctx context.Context, plan Plan) (*Cluster, error) {
	parent, err := home.Dir("clusters")
	if err != nil {
		return nil, err
	}
	if err := requireRoom(parent, roomToBoot); err != nil {
		return nil, err
	}
	c := &Cluster{plan: plan}
	if c.dir, err = os.MkdirTemp(parent, ""); err != nil {
		return nil, err
	}
	if c.remover, err = process.NewFamily(c.dir); err != nil {
		return nil, errors.Join(err, os.Remove(c.dir))
	}
	if plan.Proxied {
		c.proxy = proxy.New(func(err error) { c.proxyBroke.CompareAndSwap(nil, &err) })
	}
	if err = c.Add(ctx, plan.Nodes...); err == nil {
		err = c.awaitReady(ctx)
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(requireRoom(parent, leastRoom), err), c.Close())
	}
	return c, nil
}

func (c *Cluster) awaitReady(ctx context.Context) error {
	err := c.plan.Ready(ctx, c.Connection(), c.Check)
	// A node that died has shown its own log.
	if err != nil && ctx.Err() == nil && c.Check(ctx) == nil {
		log, _ := c.nodes[0].readLog(0)
		err = fmt.Errorf("%w.\nThe end of node %d's log:%s", err, c.nodes[0].ID, cluster.EndOfLog(log))
	}
	return err
}

// NewUUID is a random id in Kafka's form: 128 bits as 22 characters of base64.
func NewUUID() string { return rand.Text()[:21] + "A" }

func requireRoom(dir string, need uint64) error { return home.RequireRoom(dir, need, "KAFKALAB_HOME") }

// Add installs and starts nodes, which may not have joined when it returns. An id is never used twice.
func (c *Cluster) Add(ctx context.Context, nodes ...cluster.Node) error {
	c.adding.Lock()
	defer c.adding.Unlock()
	added := make([]*Node, len(nodes))
	for i, described := range nodes {
		var err error
		if added[i], err = c.place(described); err != nil {
			return err
		}
	}
	c.mu.Lock()
	all := slices.Concat(c.nodes, added)
	c.mu.Unlock()
	if err := c.plan.Install(ctx, added, all); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range added {
		var err error
		if n.fakeClock = c.plan.FakeClocks; c.plan.WatchDisks {
			n.disk, err = disk.New(filepath.Join(n.Dir, DataDir))
		}
		if err != nil {
			return err
		}
		if err := c.start(n); err != nil {
			return err
		}
		c.nodes = append(c.nodes, n)
	}
	return nil
}

// Remove forgets a node that is stopped. Its log is still saved.
func (c *Cluster) Remove(id int32) error {
	return c.with(id, func(n *Node) error {
		if now := n.snapshot(); now.PID != 0 {
			return fmt.Errorf("cannot remove node %d: it has not stopped", id)
		}
		c.nodes = slices.DeleteFunc(c.nodes, func(other *Node) bool { return other == n })
		c.removed = append(c.removed, n)
		return nil
	})
}

// Replace stops a node cleanly, lets edit give it another command and version, and starts it again.
func (c *Cluster) Replace(ctx context.Context, id int32, edit func(*Node)) error {
	if err := c.stopIfRunning(ctx, id); err != nil {
		return err
	}
	return c.with(id, func(n *Node) error {
		edit(n)
		n.alterations++
		return c.start(n)
	})
}

func (c *Cluster) stopIfRunning(ctx context.Context, id int32) error {
	if n, err := c.node(id); err != nil || n.snapshot().PID == 0 {
		return err
	}
	return c.Do(ctx, cluster.Stop, id)
}

// RunTool runs a command in the first node's folder, with a log of its own, and returns what it printed.
func (c *Cluster) RunTool(ctx context.Context, command func(dir string) Command) (string, error) {
	c.mu.Lock()
	dir := c.nodes[0].Dir
	c.mu.Unlock()
	return (&Node{Dir: filepath.Join(c.dir, "tool")}).Run(ctx, command(dir))
}

// place gives a node its folder and its ports.
func (c *Cluster) place(described cluster.Node) (*Node, error) {
	n := &Node{Node: described, Dir: filepath.Join(c.dir, fmt.Sprint("node-", described.ID)), Ports: map[string]Ports{}}
	if err := os.Mkdir(n.Dir, 0o700); errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("this cluster has had a node %d; choose another id", n.ID)
	} else if err != nil {
		return nil, err
	}
	for _, listener := range c.plan.Listeners(described) {
		ports, err := c.reserve(n.ID, listener.Use)
		if err != nil {
			return nil, err
		}
		if n.Ports[listener.Name] = ports; listener.Use == ForClients {
			n.Address = cluster.Address(ports.Advertised)
		}
	}
	return n, nil
}

func (c *Cluster) reserve(id int32, use Use) (Ports, error) {
	bound, err := c.ports.Reserve()
	if err != nil || c.proxy == nil || use == Direct {
		return Ports{bound, bound}, err
	}
	front, err := c.ports.Reserve()
	if err == nil {
		_, err = c.proxy.Listen(cluster.Address(front), proxy.Route{Node: proxy.End(id), Address: cluster.Address(bound), ForPeers: use == ForPeers})
	}
	return Ports{bound, front}, err
}
