package run

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// lacks says why a job cannot run on a target, as far as is known before connecting.
func (j Job) lacks(target cluster.Target, libraries map[string]driver.Library) string {
	for name, library := range libraries {
		if _, err := library.Version(); err != nil && (j.Client == name || j.Client == driver.Both) {
			return err.Error()
		}
	}
	needs := j.Experiment.Needs
	if needs.Replicas > 1 && target.NoReplication {
		return "it needs real replicas, and " + target.Name() + " copies nothing between its brokers"
	}
	// What nothing can mend comes first, or the advice about faults would lead only to another skip.
	if lack := tooFewBrokers(needs, target.Brokers); lack != "" && target.Brokers > 0 {
		return string(lack)
	}
	if lack := target.LacksCustomSettings(); lack != "" && needs.OwnCluster {
		return lack
	}
	for _, name := range needs.Faults {
		if kind := faults.Named(name); kind.Lacks(target) != "" {
			return fmt.Sprintf("it needs to %s: %s", kind.Does, kind.Lacks(target)) + topologyNeeded(needs, target)
		}
	}
	if needs.Topology != "" && !slices.Contains(target.Topologies, cluster.Topology(needs.Topology)) {
		return fmt.Sprintf("it needs %s controllers, and the target is not known to have them", needs.Topology)
	}
	return ""
}

// RefuseIfAllSkip foretells a run in which nothing would run.
func RefuseIfAllSkip(jobs []Job, target cluster.Target, libraries map[string]driver.Library) error {
	if len(jobs) == 0 || slices.ContainsFunc(jobs, func(j Job) bool { return j.lacks(target, libraries) == "" }) {
		return nil
	}
	return fmt.Errorf("nothing would run: every experiment would be skipped, as %s is: %s", jobs[0].Experiment.Name, jobs[0].lacks(target, libraries))
}

func topologyNeeded(needs lab.Needs, target cluster.Target) string {
	if needs.Topology == "" || slices.Contains(target.Topologies, cluster.Topology(needs.Topology)) {
		return ""
	}
	return fmt.Sprintf("; it also needs %s controllers", needs.Topology)
}

func tooFewBrokers(needs lab.Needs, brokers int) env.Lack {
	if needs.Replicas <= brokers {
		return ""
	}
	return env.Lack(fmt.Sprintf("it needs %d brokers, and the target has %d", needs.Replicas, brokers))
}

// requireNeeds ends an attempt whose experiment cannot run on a cluster that has been inspected.
func requireNeeds(t *lab.T, needs lab.Needs) {
	e := attempt.Env(t)
	e.Quiet = needs.Quiet
	skipIf := func(needed bool, lack env.Lack) {
		if needed && lack != "" {
			t.Must(lack)
		}
	}
	for name := range e.Libraries {
		skipIf(t.Client() == name || e.Library == nil && (name == driver.Franz || name == driver.Librdkafka), e.LacksLibrary(name))
	}
	skipIf(needs.Idempotence, e.LacksTrait(client.Idempotence, "idempotent producer"))
	skipIf(needs.Transactions, e.LacksTrait(client.Transactions, "transactions"))
	skipIf(true, tooFewBrokers(needs, len(e.Brokers)))
	skipIf(len(needs.Faults) > 0, e.NoHealth)
	skipIf(needs.Groups, e.NoGroups)
	skipIf(needs.Idempotence, e.LacksAPIs(kmsg.InitProducerID))
	skipIf(needs.Link, e.LacksLinks())
	skipIf(needs.Growth, e.LacksAPIs(kmsg.CreatePartitions))
	for _, name := range needs.APIs {
		api, err := apiNamed(name)
		t.Must(err)
		skipIf(true, e.LacksAPIs(api))
	}
	if needs.Transactions {
		t.Must(e.TryTransactions(t.Context()))
	}
}

func apiNamed(name string) (kmsg.Key, error) {
	if api, known := faults.APINamed(name); known {
		return api, nil
	}
	return 0, fmt.Errorf("the experiment's Needs.APIs has %q, and Kafka has no such request", name)
}
