package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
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
	if lack := target.LacksTailoring(); lack != "" && needs.OwnCluster {
		return "it needs a cluster with other settings: " + lack
	}
	for _, fault := range needs.Faults {
		if lack := target.LacksTailoring(); lack != "" && fault == lab.Cut {
			return "it needs to cut the network between brokers: " + lack
		}
		if fault != lab.Cut && !target.Can(cluster.Action(fault)) {
			return fmt.Sprintf("it needs to %s a broker: %s", fault, cmp.Or(target.NoFaults, "the "+target.Backend+" backend cannot"))
		}
	}
	if needs.Topology != "" && !slices.Contains(target.Topologies, cluster.Topology(needs.Topology)) {
		return fmt.Sprintf("it needs %s controllers, and the target is not known to have them", needs.Topology)
	}
	return ""
}

// unmet says why an experiment cannot run on a cluster that has been surveyed.
func unmet(needs lab.Needs, site *env.Site) env.Lack {
	switch {
	case needs.Replicas > len(site.Brokers):
		return env.Lack(fmt.Sprintf("it needs %d brokers, and the target has %d", needs.Replicas, len(site.Brokers)))
	case len(needs.Faults) > 0 && site.NoHealth != "":
		return site.NoHealth
	case needs.Groups && site.NoGroups != "":
		return site.NoGroups
	case needs.Idempotence && site.LacksAPIs(kmsg.InitProducerID) != "":
		return site.LacksAPIs(kmsg.InitProducerID)
	case needs.Transactions && site.LacksAPIs(transactionAPIs...) != "":
		return site.LacksAPIs(transactionAPIs...)
	case needs.Link && site.LacksLinks() != "":
		return site.LacksLinks()
	case needs.Growth:
		return site.LacksAPIs(kmsg.CreatePartitions)
	default:
		return ""
	}
}
