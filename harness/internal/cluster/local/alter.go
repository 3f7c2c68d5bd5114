package local

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
)

// Alter carries out the orders that need to know nothing of what the nodes run.
func (c *Cluster) Alter(ctx context.Context, order cluster.Order) (cluster.Outcome, error) {
	outcome := cluster.Outcome{Node: order.Node}
	var err error
	switch order.Action {
	case cluster.PowerCut:
		outcome.Bytes, outcome.Text, err = c.cutPower(order)
	case cluster.WipeDisk:
		err = c.wipeDisk(ctx, order)
	case cluster.CorruptLog:
		outcome.Text, err = c.corruptLog(order)
	case cluster.FillDisk:
		err = c.fillDisk(ctx, order)
	case cluster.SkewClock:
		outcome.Text, err = c.skewClock(ctx, order)
	case cluster.AddBroker:
		outcome.Node, err = c.addBroker(ctx)
	case cluster.RemoveBroker:
		outcome.Text, err = c.removeBroker(ctx, order.Node)
	default:
		err = fmt.Errorf("%w: %s takes the jvm backend", cluster.ErrCannot, order.Action)
	}
	return outcome, err
}

// begin puts a node into the state that an order leads to, and returns a copy of it. One that is to be stopped is killed.
func (c *Cluster) begin(order cluster.Order) (begun *Node, err error) {
	err = c.with(order.Node, func(n *Node) error {
		if n.disk == nil && (cluster.Layout{}).For(order.Action).WatchDisks {
			return fmt.Errorf("%w: its writes are not watched; start one without --no-proxy", cluster.ErrCannot)
		}
		after, err := n.snapshot().After(order.Action)
		if err == nil {
			n.alterations++
			c.setState(n, after)
			begun = new(*n)
		}
		return err
	})
	if err == nil && begun.State == cluster.Stopped {
		begun.child.Kill()
	}
	return begun, err
}

func (c *Cluster) addBroker(ctx context.Context) (id int32, _ error) {
	c.mu.Lock()
	for _, n := range slices.Concat(c.nodes, c.removed) {
		c.highest = max(c.highest, n.ID)
	}
	c.highest++
	id = c.highest
	c.mu.Unlock()
	return id, c.Add(ctx, cluster.Node{ID: id, Broker: true})
}

// drainTimeout is for copying all of a broker's partitions.
const drainTimeout = 10 * time.Minute

// removeBroker does as an operator would: it moves the replicas away, stops the broker, and unregisters it.
func (c *Cluster) removeBroker(ctx context.Context, id int32) (string, error) {
	nodes, _ := c.Nodes(ctx)
	if err := cluster.CheckRemoval(id, nodes, c.plan.Nodes); err != nil {
		return "", err
	}
	var staying []int32
	for _, n := range nodes {
		if n.Broker && n.ID != id {
			staying = append(staying, n.ID)
		}
	}
	client, err := admin.Connect(c.Connection())
	if err != nil {
		return "", err
	}
	defer client.Close()
	moved, err := client.Drain(ctx, id, staying, drainTimeout)
	if err == nil {
		err = c.stopIfRunning(ctx, id)
	}
	if err == nil {
		err = c.Remove(id)
	}
	if err == nil {
		err = client.Unregister(ctx, id)
	}
	return fmt.Sprintf("handed over %d replicas", moved), err
}
