package fault

import (
	"context"
	"fmt"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// PowerCut kills brokers at the same instant. Of what each had appended to a file and not synced, a seeded share is left. Start undoes it.
func PowerCut(t *lab.T, brokers ...Broker) {
	(*attempt.Attempt)(t).Together(len(brokers), func(i int) { brokers[i].alter(t, cluster.Order{Action: cluster.PowerCut}) })
}

// WipeDisk kills a broker, and gives it an empty disk. Start undoes it.
func WipeDisk(t *lab.T, broker Broker) { broker.alter(t, cluster.Order{Action: cluster.WipeDisk}) }

// CorruptLog kills a broker, and damages a byte in the newest segment of each of its partitions, but for Kafka's own. Start undoes it.
func CorruptLog(t *lab.T, broker Broker) { broker.alter(t, cluster.Order{Action: cluster.CorruptLog}) }

// FillDisk fails a broker's writes for lack of space, and returns once one has failed. Heal undoes it.
func FillDisk(t *lab.T, broker Broker) { broker.alter(t, cluster.Order{Action: cluster.FillDisk}) }

// SkewClock sets a broker's wall clock ahead or, with a negative time, back. Heal undoes it.
func SkewClock(t *lab.T, broker Broker, by time.Duration) {
	broker.alter(t, cluster.Order{Action: cluster.SkewClock, By: by})
}

// Heal ends any fault on a broker, and starts it if it is down.
func Heal(t *lab.T, broker Broker) { env.Inflict(t, broker, cluster.Heal) }

// AddBroker starts one more broker, and waits until it has joined.
func AddBroker(t *lab.T) Broker {
	added := Broker(Broker(-1).alter(t, cluster.Order{Action: cluster.AddBroker}).Node)
	t.Reach(added.Name()+" has joined", added.Joined)
	return added
}

// RemoveBroker moves a broker's replicas to the others, and stops it for good.
func RemoveBroker(t *lab.T, broker Broker) {
	broker.alter(t, cluster.Order{Action: cluster.RemoveBroker})
}

// Upgrade stops a node cleanly, and starts it on another version, which may be older. It has not rejoined yet when this returns.
func Upgrade(t *lab.T, node Broker, version string) {
	node.alter(t, cluster.Order{Action: cluster.Upgrade, Version: version})
}

// Finalize raises the cluster's features to the levels of the last Upgrade's version.
// It returns once every broker has them, and the history says which changed.
func Finalize(t *lab.T) {
	r := attempt.Env(t)
	levels := Broker(-1).alter(t, cluster.Order{Action: cluster.Finalize}).Features
	for _, id := range r.BrokerIDs() {
		t.Reach(Broker(id).Name()+" has the new levels", func(ctx context.Context) error {
			now, err := r.Admin.ReleaseOf(ctx, id)
			for feature, level := range levels {
				if err == nil && now.Features[feature] != level {
					err = fmt.Errorf("its %s is %q, and not %s", feature, now.Features[feature], level)
				}
			}
			return err
		})
	}
	for _, changed := range r.ChangedVersions(t.Context(), 0) {
		t.Record(changed)
	}
}

// alter is called on the broker -1 for an order that names none.
func (b Broker) alter(t *lab.T, order cluster.Order) cluster.Outcome {
	r, start := attempt.Env(t), t.Now()
	b.prepareFor(t, order.Action)
	order.Node, order.Seed = int32(b), r.Seed
	outcome, err := r.Alter(t.Context(), order)
	mustStrike(t, err)
	actor := "the cluster"
	if outcome.Node >= 0 {
		actor = Broker(outcome.Node).Name()
	}
	t.Record(history.Event{Type: history.Fault, Name: string(order.Action), Actor: actor, Start: start, Count: outcome.Bytes, Text: outcome.Text})
	return outcome
}
