package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/proxy"
)

// isolatePatience is how long a cut may wait for traffic. Kafka's nodes send heartbeats at least every two seconds.
var isolatePatience = 10 * time.Second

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
