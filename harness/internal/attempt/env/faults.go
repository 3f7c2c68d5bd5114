package env

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
)

// recorder and victim stand for lab.T and fault.Victim, whose packages import this one.
type (
	recorder interface {
		Now() time.Duration
		Record(history.Event)
	}
	victim[T recorder] interface {
		Name() string
		Undergo(t T, action string)
	}
)

// Inflict makes a victim undergo an action, which goes into the history as an interval.
func Inflict[T recorder](t T, v victim[T], action cluster.Action) {
	start := t.Now()
	v.Undergo(t, string(action))
	t.Record(history.Event{Type: history.Fault, Name: string(action), Actor: v.Name(), Start: start})
}

// Do acts on a broker. Under ZooKeeper, one that starts before the session of its killed self has expired
// finds its id taken, and exits. No request tells that while all brokers are down, so this waits for the timer.
func (c *OpenCluster) Do(ctx context.Context, action cluster.Action, id int32) error {
	if killed, was := c.killed.Load(id); was && action.Restores() {
		// The server expires sessions once a tick, and a session has two at least.
		if expired := killed.(time.Time).Add(c.Timers[zooKeeperSession] * 3 / 2); !await.Sleep(ctx, time.Until(expired)) {
			return ctx.Err()
		}
	}
	err := c.Cluster.Do(ctx, action, id)
	c.noteKill(action, id)
	return err
}

func (c *OpenCluster) noteKill(action cluster.Action, id int32) {
	if action.Kills() {
		c.killed.Store(id, time.Now())
	}
}

// Alter carries out an order. If the cluster turns out to be unable, the error is a Lack.
func (c *OpenCluster) Alter(ctx context.Context, order cluster.Order) (cluster.Outcome, error) {
	alterable, can := c.Cluster.(cluster.Alterable)
	if !can {
		return cluster.Outcome{}, Lack(c.Target.LacksAction(order.Action))
	}
	outcome, err := alterable.Alter(ctx, order)
	switch {
	case errors.Is(err, cluster.ErrCannot):
		return outcome, Lack(err.Error())
	case err != nil:
	case order.Action == cluster.AddBroker:
		c.joined.Store(outcome.Node, true)
	case order.Action == cluster.RemoveBroker:
		c.joined.Store(outcome.Node, false)
	default:
		c.noteKill(order.Action, order.Node)
	}
	return outcome, err
}

// BrokerIDs lists the brokers that Inspect found, as faults have changed them since.
func (c *OpenCluster) BrokerIDs() []int32 {
	members := map[int32]bool{}
	for _, b := range c.Brokers {
		members[b.ID] = true
	}
	for id, joined := range c.joined.Range {
		members[id.(int32)] = joined.(bool)
	}
	maps.DeleteFunc(members, func(_ int32, member bool) bool { return !member })
	return slices.Sorted(maps.Keys(members))
}
