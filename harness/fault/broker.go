package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// Broker is a node, by its id. Whatever is done to it is undone when the attempt ends.
type Broker int32

// Name is the broker's name in the history.
func (b Broker) Name() string { return cluster.Name(int32(b)) }

// Undergo makes the broker a Victim.
func (b Broker) Undergo(t *lab.T, name string) {
	r, action := attempt.Env(t), cluster.Action(name)
	if !action.Restores() {
		b.prepareFor(t, action)
	}
	mustStrike(t, r.Do(t.Context(), action, int32(b)))
}

func (b Broker) prepareFor(t *lab.T, action cluster.Action) {
	r := attempt.Env(t)
	// Undeclared, the fault would hit the experiments that share this cluster.
	if !slices.Contains(r.Faults, action) {
		t.Must(fmt.Errorf("to %s a broker, list that in the experiment's Needs.Faults", action))
	}
	if action.Lasts() {
		t.Cleanup(func(ctx context.Context) error { return r.Do(ctx, cluster.Heal, int32(b)) })
	}
}

func mustStrike(t *lab.T, err error) {
	if errors.Is(err, cluster.ErrMissed) {
		(*attempt.Attempt)(t).Abort(attempt.Ending{Status: history.Unreached, Reason: err.Error()})
	}
	t.Must(err)
}

// Exited holds while the broker has ended by itself, as it may after a fault on its disk or its version.
func (b Broker) Exited(ctx context.Context) error {
	e, err := attempt.EnvIn(ctx)
	if err != nil {
		return err
	}
	nodes, err := e.Cluster.Nodes(ctx)
	if err == nil && !slices.ContainsFunc(nodes, func(n cluster.Node) bool { return n.ID == int32(b) && n.State == cluster.Exited }) {
		err = fmt.Errorf("%s has not exited", b.Name())
	}
	return err
}

// Healed holds once every broker has rejoined the cluster. The ISR alone cannot
// tell: without a quorum, the dead stay in it.
func Healed(ctx context.Context) error {
	e, err := attempt.EnvIn(ctx)
	if err != nil {
		return err
	}
	if err = e.Healthy(ctx); err != nil {
		for _, id := range e.BrokerIDs() {
			if Broker(id).Exited(ctx) == nil {
				return fmt.Errorf("%s has exited by itself; see its log", Broker(id).Name())
			}
		}
	}
	return err
}

// Joined holds while the broker answers, and is not fenced.
func (b Broker) Joined(ctx context.Context) error {
	e, err := attempt.EnvIn(ctx)
	if err != nil {
		return err
	}
	unfenced, err := e.Admin.BrokersFrom(ctx, int32(b))
	if err == nil && !slices.Contains(unfenced, int32(b)) {
		err = fmt.Errorf("%s is fenced", b.Name())
	}
	return err
}

// ActiveController finds the active controller, and records it.
func ActiveController(t *lab.T) Broker {
	var id int32
	t.Reach("the cluster names its controller", func(ctx context.Context) (err error) {
		id, err = attempt.Env(t).Admin.ActiveController(ctx)
		return err
	})
	t.Record(history.Event{Type: history.Controller, Leader: id})
	return Broker(id)
}

// Follower picks a follower of the watched partition that is not the active
// controller, whose loss would add an election to whatever is measured.
func Follower(t *lab.T, watcher *topic.Watcher) Broker {
	controller := ActiveController(t)
	for _, id := range watcher.Followers() {
		if Broker(id) != controller {
			return Broker(id)
		}
	}
	t.Must(errors.New("the partition has no follower but the active controller; give it three replicas"))
	return -1
}
