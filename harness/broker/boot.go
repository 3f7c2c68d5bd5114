// Package broker has the steps that boot clusters with settings of their own,
// and that look at brokers.
package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// Spec is how a cluster differs from the run's own.
type Spec struct {
	// Topology is empty for a single node, which boots soonest.
	Topology lab.Topology
	// Settings are broker settings, by their Kafka names.
	Settings map[string]string
	// Features are the levels to format with, such as "transaction.version".
	Features map[string]int
	// TLS adds a listener for Encrypted.
	TLS bool
	// Optimised runs Java as in production. The usual flags start sooner, but
	// lack the processor's own instructions for checksums and ciphers.
	Optimised bool
}

// CanBoot says whether Boot would work. Ask first for a control, whose skip would void what the experiment has shown.
func CanBoot(t *lab.T) bool { return attempt.Env(t).Target.LacksCustomSettings() == "" }

// Boot starts another cluster of the run's Kafka, for a setting that cannot be
// changed on a running one. Steps that are given the returned T act on that
// cluster, which ends with the attempt. A target that cannot do this gives a skip.
func Boot(t *lab.T, spec Spec) *lab.T {
	r, a := attempt.Env(t), (*attempt.Attempt)(t)
	if lack := r.Target.LacksCustomSettings(); lack != "" {
		t.Skip("%s", lack)
	}
	a.EndIfRehearsal()
	layout := cluster.Layout{
		Topology: cluster.Single,
		Custom:   &cluster.Custom{Settings: spec.Settings, Features: spec.Features, TLS: spec.TLS, Optimised: spec.Optimised},
	}.For(r.Faults...)
	if spec.Topology != "" {
		layout.Topology = cluster.Topology(spec.Topology)
	}
	opened, release, err := r.Boot(t.Context(), layout, a.Break)
	t.Cleanup(func(context.Context) error { release(); return nil })
	t.Must(err)

	there := (*lab.T)(a.With(r.On(opened)))
	opened.RecordTimers(there.Record)
	return there
}

// Set changes a dynamic setting of every broker. It needs one of the faults that leave a cluster changed, as nothing undoes it.
func Set(t *lab.T, key, value string) {
	r := attempt.Env(t)
	if !slices.ContainsFunc(r.Faults, cluster.Action.Alters) {
		t.Must(errors.New("broker.Set needs a cluster that no other attempt gets: list a fault such as lab.AddBroker in Needs.Faults"))
	}
	for _, id := range r.BrokerIDs() {
		t.Must(r.Admin.SetForBroker(t.Context(), id, key, value))
		t.Reach(fmt.Sprintf("broker %d has its new %s", id, key), func(ctx context.Context) error {
			settings, err := r.Admin.BrokerSettings(ctx, id)
			if err == nil && settings[key] != value {
				err = fmt.Errorf("it has %q", settings[key])
			}
			return err
		})
	}
}
