package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kafkalab/harness/internal/base/disk"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/proxy"
)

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
		n.fakeClock = c.plan.FakeClocks
		if c.plan.WatchDisks {
			var err error
			if n.disk, err = disk.New(filepath.Join(n.Dir, DataDir)); err != nil {
				return err
			}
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
		n.Ports[listener.Name] = ports
		if listener.Use == ForClients {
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
