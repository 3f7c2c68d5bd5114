package fault

import (
	"context"
	"fmt"
	"maps"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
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
	added := Broker(-1).alter(t, cluster.Order{Action: cluster.AddBroker})
	t.Reach(added.Name()+" has joined", added.Joined)
	return added
}

// RemoveBroker moves a broker's replicas to the others, and stops it for good.
func RemoveBroker(t *lab.T, broker Broker) {
	broker.alter(t, cluster.Order{Action: cluster.RemoveBroker})
}

// FetchVersion does the slow part of the first Upgrade to a version, so that this need not happen under load.
func FetchVersion(t *lab.T, version string) {
	_, err := attempt.Env(t).Alter(t.Context(), cluster.Order{Action: cluster.Fetch, Version: version})
	t.Must(err)
}

// Upgrade stops a node cleanly, and starts it on another version, which may be older. It has not rejoined yet when this returns.
func Upgrade(t *lab.T, node Broker, version string) {
	node.alter(t, cluster.Order{Action: cluster.Upgrade, Version: version})
}

// Finalize raises the cluster's features to the levels of the last Upgrade's version.
// It returns once every broker has them, and the history says which changed.
func Finalize(t *lab.T) {
	r := attempt.Env(t)
	var before admin.Release
	t.Reach("a broker tells its features", func(ctx context.Context) (err error) {
		before, err = r.Admin.ReleaseOf(ctx, r.BrokerIDs()[0])
		return err
	})
	Broker(-1).alter(t, cluster.Order{Action: cluster.Finalize})
	for _, id := range r.BrokerIDs() {
		t.Reach(Broker(id).Name()+" has new features", func(ctx context.Context) error {
			now, err := r.Admin.ReleaseOf(ctx, id)
			if err == nil && maps.Equal(now.Features, before.Features) {
				err = fmt.Errorf("it still has %v", now.Features)
			}
			return err
		})
	}
	for _, changed := range r.ChangedVersions(t.Context(), 0) {
		t.Record(changed)
	}
}

// alter returns the node that was struck. The broker is -1 for an order that names none.
func (b Broker) alter(t *lab.T, order cluster.Order) Broker {
	r, start := attempt.Env(t), t.Now()
	b.prepareFor(t, order.Action)
	order.Node, order.Seed = int32(b), r.Seed
	outcome, err := r.Alter(t.Context(), order)
	mustStrike(t, err)
	b, actor := Broker(outcome.Node), "the cluster"
	if b >= 0 {
		actor = b.Name()
	}
	t.Record(history.Event{Type: history.Fault, Name: string(order.Action), Actor: actor, Start: start, Count: outcome.Bytes, Text: outcome.Text})
	return b
}
