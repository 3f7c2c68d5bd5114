package run

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

var transactionAPIs = []kmsg.Key{kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.EndTxn}

// lacks says why a job cannot run on a target, as far as is known before connecting.
func (j Job) lacks(target cluster.Target, libraries map[string]driver.Library) string {
	for name, library := range libraries {
		if _, err := library.Version(); err != nil && (j.Client == name || j.Client == driver.Both) {
			return err.Error()
		}
	}
	needs := j.Experiment.Needs
	if needs.Replicas > 1 && target.NoReplication {
		return fmt.Sprintf("it needs real replicas, and %s copies nothing between its brokers", target.Backend)
	}
	if lack := target.LacksCustomSettings(); lack != "" && needs.OwnCluster {
		return lack
	}
	for _, name := range needs.Faults {
		if kind := faults.Named(name); kind.Lacks(target) != "" {
			return fmt.Sprintf("it needs to %s: %s", kind.Does, kind.Lacks(target))
		}
	}
	if needs.Topology != "" && !slices.Contains(target.Topologies, cluster.Topology(needs.Topology)) {
		return fmt.Sprintf("it needs %s controllers, and the target is not known to have them", needs.Topology)
	}
	return ""
}

// unmet says why an experiment cannot run on a cluster that has been inspected.
func unmet(needs lab.Needs, opened *env.OpenCluster) env.Lack {
	switch {
	case needs.Replicas > len(opened.Brokers):
		return env.Lack(fmt.Sprintf("it needs %d brokers, and the target has %d", needs.Replicas, len(opened.Brokers)))
	case len(needs.Faults) > 0 && opened.NoHealth != "":
		return opened.NoHealth
	case needs.Groups && opened.NoGroups != "":
		return opened.NoGroups
	case needs.Idempotence && opened.LacksAPIs(kmsg.InitProducerID) != "":
		return opened.LacksAPIs(kmsg.InitProducerID)
	case needs.Transactions && opened.LacksAPIs(transactionAPIs...) != "":
		return opened.LacksAPIs(transactionAPIs...)
	case needs.Link && opened.LacksLinks() != "":
		return opened.LacksLinks()
	case needs.Growth:
		return opened.LacksAPIs(kmsg.CreatePartitions)
	default:
		return ""
	}
}
