package docker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"

	"kafkalab/harness/internal/cluster"
)

// Do has the engine act on a node's container.
func (c *Cluster) Do(ctx context.Context, action cluster.Action, id int32) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.ID == id })
	if i < 0 {
		nodes, err := c.Nodes(ctx)
		return errors.Join(cluster.NoSuchNode(id, nodes), err)
	}
	n := c.nodes[i]
	n.acting.Lock()
	defer n.acting.Unlock()
	now, _, err := c.observe(ctx, n)
	if err != nil {
		return err
	}
	after, err := now.After(action)
	if err != nil {
		return err
	}
	if after == cluster.Stopped {
		// The state changes first, or Check could take the exit for a crash.
		n.ask(after)
		return c.end(ctx, n, action, now.State)
	}

	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	switch action {
	case cluster.Pause:
		err = c.engine.ContainerPause(ctx, n.container.ID)
	case cluster.Isolate:
		err = c.engine.NetworkDisconnect(ctx, c.peers.ID, n.container.ID, true)
		n.cutOff = err == nil
	default:
		err = c.restore(ctx, n, now.State)
	}
	if err != nil {
		return fmt.Errorf("could not %s node %d: %w", action, id, err)
	}
	n.ask(after)
	return nil
}

// end kills or stops a container, and waits for its exit.
func (c *Cluster) end(interrupt context.Context, n *node, action cluster.Action, from cluster.State) error {
	ctx, cancel := uninterruptible(interrupt)
	defer cancel()
	if action == cluster.Kill {
		return c.signal(ctx, n, "KILL")
	}
	if from == cluster.Paused {
		if err := c.engine.ContainerUnpause(ctx, n.container.ID); err != nil {
			return err
		}
	}
	orderly, cancel := context.WithTimeout(interrupt, cluster.StopTimeout)
	defer cancel()
	if err := c.signal(orderly, n, "TERM"); err != nil {
		return errors.Join(
			fmt.Errorf("node %d did not finish its controlled shutdown, which needs a controller quorum, and was killed: %w", n.ID, err),
			c.signal(ctx, n, "KILL"))
	}
	return nil
}

func (c *Cluster) signal(ctx context.Context, n *node, name string) error {
	if err := c.engine.ContainerKill(ctx, n.container.ID, name); err != nil {
		return err
	}
	exited, failed := c.engine.ContainerWait(ctx, n.container.ID, container.WaitConditionNotRunning)
	select {
	case <-exited:
		return nil
	case err := <-failed:
		return err
	}
}

// restore brings a node back from any state.
func (c *Cluster) restore(ctx context.Context, n *node, from cluster.State) error {
	if n.cutOff {
		if err := c.joinPeers(ctx, n.ID, n.container.ID); err != nil {
			return err
		}
		n.cutOff = false
	}
	switch from {
	case cluster.Paused:
		return c.engine.ContainerUnpause(ctx, n.container.ID)
	case cluster.Stopped, cluster.Crashed:
		return c.engine.ContainerStart(ctx, n.container.ID, container.StartOptions{})
	default:
		return nil
	}
}

func (c *Cluster) joinPeers(ctx context.Context, id int32, containerID string) error {
	return c.engine.NetworkConnect(ctx, c.peers.ID, containerID, &network.EndpointSettings{
		IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: peerAddress(c.subnet, id).String()},
	})
}
