package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// downAfter is how long a broker must leave a new connection unanswered to count
// as down. A dead one usually refuses it at once; a paused one takes this long.
const downAfter = 2 * time.Second

// Cluster is someone else's cluster. It cannot see the processes, so it
// confirms each action by whether the broker answers.
type Cluster struct {
	connection driver.Connection
	faults     *Faults
	// ownerRestarts is that of cluster.Layout.
	ownerRestarts bool
	// watcher has a seed for each node, in their order.
	watcher *kgo.Client

	// mu guards the nodes, and is held for the whole of an action.
	mu    sync.Mutex
	nodes []*node
}

type node struct {
	// State is what this run has asked for.
	cluster.Node
	// confirmed means that the broker was seen to be in that state.
	confirmed bool
	// absent means that its owner has taken it down.
	absent bool
}

// Open returns the cluster as Prepare found it.
func (b *Backend) Open(_ context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	c := &Cluster{connection: b.options.Connection, faults: b.options.Faults, ownerRestarts: layout.OwnerRestarts}
	var addresses []string
	for _, broker := range b.brokers {
		c.nodes, addresses = append(c.nodes, &node{Node: broker, confirmed: true}), append(addresses, broker.Address)
	}
	var err error
	if c.watcher, err = c.connectTo(addresses...); err != nil {
		return nil, err
	}
	return c, nil
}

// Connection is what the user gave.
func (c *Cluster) Connection() driver.Connection { return c.connection }

// Nodes lists the brokers.
func (c *Cluster) Nodes(context.Context) ([]cluster.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshots(), nil
}

func (c *Cluster) snapshots() []cluster.Node {
	var nodes []cluster.Node
	for _, n := range c.nodes {
		now := n.Node
		if n.absent {
			now.State = cluster.Exited
		}
		nodes = append(nodes, now)
	}
	return nodes
}

// Do runs the user's command. Heal undoes only what this run did. Once a command
// has begun, the file's timeout bounds it and its effect, and the context does not.
func (c *Cluster) Do(ctx context.Context, action cluster.Action, id int32) error {
	if c.faults == nil {
		return errors.New(noFaultsFile)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.ID == id })
	if i < 0 {
		return cluster.NoSuchNode(id, c.snapshots())
	}
	if action != cluster.Heal && c.faults.commandFor(action, id).args == nil {
		return fmt.Errorf("%s has no %s command", c.faults.file.Path, action)
	}
	n := c.nodes[i]
	after, err := n.After(action)
	if err != nil {
		return err
	}
	if after == cluster.Running {
		return c.restore(ctx, n)
	}
	// A paused broker holds a SIGTERM, and is as silent before a kill as after it.
	if n.State == cluster.Paused {
		if err := c.restore(ctx, n); err != nil {
			return err
		}
	}
	return c.takeDown(ctx, n, action, after)
}

func (c *Cluster) takeDown(ctx context.Context, n *node, action cluster.Action, after cluster.State) error {
	// Otherwise its silence would prove nothing, and healing would start a broker that someone else had stopped.
	if err := c.awaitAnswer(ctx, n); err != nil {
		return fmt.Errorf("did not %s node %d, because it does not answer at %s: %w", action, n.ID, n.Address, err)
	}
	// Killing ssh or docker would not call off the stop. A start would then find
	// nothing to do, and the broker would go down after it.
	ctx = context.WithoutCancel(ctx)
	// The state changes first, because a command that fails may have half worked.
	n.State, n.confirmed = after, false
	if err := c.run(ctx, action, n); err != nil {
		return err
	}
	err := await.Until(ctx, c.faults.timeout, func(ctx context.Context) error {
		if c.ask(ctx, n) == nil {
			return c.faults.file.ErrorAt(c.faults.commandFor(action, n.ID).line,
				"the command to %s node %d succeeded, but %s still answers after %v; check that it acts on that broker", action, n.ID, n.Address, c.faults.timeout)
		}
		return ctx.Err()
	})
	n.confirmed = err == nil
	return err
}

// restore brings back a node that this run took down.
func (c *Cluster) restore(ctx context.Context, n *node) error {
	if n.State == cluster.Running {
		return nil
	}
	// Neither Ctrl-C nor a cleanup's deadline may leave a broker half started.
	ctx = context.WithoutCancel(ctx)
	if n.State == cluster.Stopped && n.confirmed && c.ask(ctx, n) == nil {
		n.State = cluster.Running
		return fmt.Errorf("node %d came back before the lab started it, which spoils the experiment; keep its supervisor from restarting it", n.ID)
	}
	undo := cluster.Start
	if n.State == cluster.Paused {
		undo = cluster.Resume
	}
	// After a fault that missed, the command may well complain that it has nothing to do.
	if err := c.run(ctx, undo, n); err != nil && (n.confirmed || c.ask(ctx, n) != nil) {
		n.confirmed = false
		return fmt.Errorf("node %d is left %s: %w", n.ID, n.State, err)
	}
	n.State, n.confirmed = cluster.Running, false
	return c.confirmRestored(ctx)
}

// confirmRestored waits only once the last node is back, because a broker that
// starts without a controller quorum does not answer.
func (c *Cluster) confirmRestored(ctx context.Context) error {
	if slices.ContainsFunc(c.nodes, func(n *node) bool { return n.State != cluster.Running }) {
		return nil
	}
	for _, n := range c.nodes {
		if n.confirmed {
			continue
		}
		if err := c.awaitAnswer(ctx, n); err != nil {
			return fmt.Errorf("the command in %s to bring node %d back succeeded, but %s does not answer within %v: %w", c.faults.file.Path, n.ID, n.Address, c.faults.timeout, err)
		}
		n.confirmed = true
	}
	return nil
}

func (c *Cluster) run(ctx context.Context, action cluster.Action, n *node) error {
	command := c.faults.commandFor(action, n.ID)
	if err := command.run(ctx, c.faults.dir, c.faults.timeout); err != nil {
		return c.faults.file.ErrorAt(command.line, "the command to %s node %d failed: %w", action, n.ID, err)
	}
	return nil
}

func (c *Cluster) awaitAnswer(ctx context.Context, n *node) error {
	return await.Until(ctx, c.faults.timeout, func(ctx context.Context) error { return c.ask(ctx, n) })
}

// ask sends a request on a new connection. Only connecting would not do: a
// published port or a load balancer accepts on behalf of a dead broker.
func (c *Cluster) ask(ctx context.Context, n *node) error {
	return c.askWithin(ctx, n, downAfter)
}

func (c *Cluster) askWithin(ctx context.Context, n *node, patience time.Duration) error {
	client, err := c.connectTo(n.Address)
	if err != nil {
		return err
	}
	defer client.Close()
	return ping(ctx, client.SeedBrokers()[0], patience)
}

func (c *Cluster) connectTo(addresses ...string) (*kgo.Client, error) {
	direct := c.connection
	direct.Bootstrap = addresses
	return franz.NewClient(direct)
}

func ping(ctx context.Context, broker *kgo.Broker, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := broker.Request(ctx, kmsg.NewPtrApiVersionsRequest())
	return err
}

// SaveLogs has no logs to save.
func (c *Cluster) SaveLogs(context.Context, string) error { return nil }

// Close brings back whatever this run has left down, and leaves the cluster running.
func (c *Cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.watcher.Close()
	var errs []error
	for _, n := range c.nodes {
		errs = append(errs, c.restore(context.Background(), n))
	}
	return errors.Join(errs...)
}
