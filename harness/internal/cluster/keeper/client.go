package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// The socket of a keeper that is frozen still takes connections.
const answerTimeout = 30 * time.Second

var errSilent = errors.New("the cluster that is up does not answer; resume or kill its `kafkalab up` process, or name another target")

// Client talks to the keeper. It is a Backend, and its own Cluster.
type Client struct {
	rpc *rpc.Client
	// Status is as it was on connecting.
	Status Status
	inUse  *flock.Flock
	closed atomic.Bool
}

// Connect finds the keeper, or returns ErrDown.
func Connect(ctx context.Context) (*Client, error) {
	socket, err := socketPath()
	if err != nil {
		return nil, err
	}
	connection, err := rpc.Dial("unix", socket)
	if err != nil {
		return nil, ErrDown
	}
	c := &Client{rpc: connection}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errSilent)
	defer cancel()
	if err := c.Refresh(ctx); err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	return c, nil
}

// Refresh asks for the Status again.
func (c *Client) Refresh(ctx context.Context) error {
	status, err := ask[Status](ctx, c, "Status", struct{}{})
	if err == nil {
		c.Status = status
	}
	return err
}

// ask decodes into a new value, since an old one would keep each field that is now zero.
func ask[Reply any](ctx context.Context, c *Client, method string, argument any) (none Reply, _ error) {
	var reply Reply
	if err := c.call(ctx, method, argument, &reply); err != nil {
		return none, err // A call that was given up may still write its reply.
	}
	return reply, nil
}

func (c *Client) call(ctx context.Context, method string, argument, reply any) error {
	select {
	case call := <-c.rpc.Go("Keeper."+method, argument, reply, nil).Done:
		goingDown := rpc.ServerError(cluster.ErrGone.Error()) // Only an error's text crosses the socket.
		if errors.Is(call.Error, rpc.ErrShutdown) || errors.Is(call.Error, io.ErrUnexpectedEOF) || errors.Is(call.Error, goingDown) {
			return cluster.ErrGone
		}
		for _, known := range []error{cluster.ErrMissed, cluster.ErrCannot} {
			if detail, is := strings.CutPrefix(fmt.Sprint(call.Error), known.Error()); is {
				return fmt.Errorf("%w%s", known, detail)
			}
		}
		return call.Error
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Prepare claims the cluster for one run: a second run's faults would spoil the first's verdicts.
func (c *Client) Prepare(context.Context) (cluster.Target, error) {
	for _, n := range c.Status.Nodes {
		if n.State != cluster.Running {
			return cluster.Target{}, fmt.Errorf("node %d of the cluster that is up is %s; run `kafkalab fault heal %d` first", n.ID, n.State, n.ID)
		}
		if n.Version != "" && n.Version != c.Status.Target.Version {
			return cluster.Target{}, fmt.Errorf("node %d of the cluster that is up has been upgraded, so a run would give the wrong version; pass --bootstrap %s", n.ID, c.Connection().Bootstrap[0])
		}
	}
	if err := c.claim((*flock.Flock).TryLock, "another run is using the cluster that is up; wait for it, or pass --backend jvm to boot a cluster for this one"); err != nil {
		return cluster.Target{}, err
	}
	return c.Status.Target, nil
}

// DoByHand is Do or Alter for a user who is not the run. The keeper would take the fault
// for a planned one, and the run would blame its effects on Kafka.
func (c *Client) DoByHand(ctx context.Context, order cluster.Order) (cluster.Outcome, error) {
	// Shared, so that several nodes can be hit at once.
	if err := c.claim((*flock.Flock).TryRLock, "a run is using the cluster that is up, and a fault would spoil its verdicts; wait for it, or end it with Ctrl-C"); err != nil {
		return cluster.Outcome{}, err
	}
	if order.Action.Alters() {
		return c.Alter(ctx, order)
	}
	return cluster.Outcome{}, c.Do(ctx, order.Action, order.Node)
}

// claim holds the cluster until Close.
func (c *Client) claim(try func(*flock.Flock) (bool, error), refusal string) error {
	path, err := stateFile(runLock)
	if err != nil {
		return err
	}
	c.inUse = flock.New(path)
	if locked, err := try(c.inUse); !locked {
		return errors.Join(errors.New(refusal), err)
	}
	return nil
}

// Open returns the cluster that is up, or boots one like it for a layout that it does not have.
func (c *Client) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	if !c.Status.Target.Boots(layout) {
		return c.reopened(ctx)
	}
	spare, err := c.Status.Recipe.backend()
	if err != nil {
		return nil, err
	}
	if _, err := spare.Prepare(ctx); err != nil {
		return nil, err
	}
	return spare.Open(ctx, layout)
}

// reopened connects and claims anew if need be: a run closes the cluster while it uses one with another layout.
func (c *Client) reopened(ctx context.Context) (cluster.Cluster, error) {
	if !c.closed.Load() {
		return c, nil
	}
	again, err := Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := again.Prepare(ctx); err != nil {
		return nil, errors.Join(err, again.Close())
	}
	return again, nil
}

// Connection is how to reach the brokers.
func (c *Client) Connection() driver.Connection { return c.Status.Connection }

// Nodes lists the nodes as they are now.
func (c *Client) Nodes(ctx context.Context) ([]cluster.Node, error) {
	status, err := ask[Status](ctx, c, "Status", struct{}{})
	return status.Nodes, err
}

// Do has the keeper act on a node.
func (c *Client) Do(ctx context.Context, action cluster.Action, node int32) error {
	return c.call(ctx, "Do", cluster.Order{Action: action, Node: node}, nil)
}

// Alter has the keeper carry out an order.
func (c *Client) Alter(ctx context.Context, order cluster.Order) (cluster.Outcome, error) {
	return ask[cluster.Outcome](ctx, c, "Alter", order)
}

// Check reports a node that died unplanned, or a keeper that did.
func (c *Client) Check(ctx context.Context) error { return c.call(ctx, "Check", struct{}{}, nil) }

// SaveLogs has the keeper copy the logs.
func (c *Client) SaveLogs(ctx context.Context, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return c.call(ctx, "SaveLogs", dir, nil)
}

// Close leaves the cluster running.
func (c *Client) Close() error {
	c.closed.Store(true)
	_ = c.rpc.Close() // Fails only if it is closed already.
	if c.inUse != nil {
		return c.inUse.Unlock()
	}
	return nil
}

// Down stops the cluster, and returns once its processes and data are gone.
func (c *Client) Down(ctx context.Context) error {
	// The keeper may exit before its answer is sent. Its lock tells the truth.
	_ = c.call(ctx, "Down", struct{}{}, nil)
	path, err := stateFile(keeperLock)
	if err != nil {
		return err
	}
	unlock, err := home.Lock(ctx, path)
	if err == nil {
		unlock()
	}
	return err
}
