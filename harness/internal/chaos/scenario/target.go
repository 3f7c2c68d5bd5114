package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/faults/schedule"
	"kafkalab/harness/lab"
)

// Cluster is what is known of a cluster before it boots, or before the run touches it.
type Cluster struct {
	cluster.Target
	Nodes []cluster.Node

	// Fit keeps these as it goes through a scenario's faults.
	added, removed int32
	upgradedTo     string
}

// BrokerIDs leaves out the nodes that are only controllers.
func (t Cluster) BrokerIDs() (ids []int32) {
	for _, n := range t.Nodes {
		if n.Broker {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

func (t Cluster) brokers() (names []string) {
	for _, id := range t.BrokerIDs() {
		names = append(names, faults.Broker(id).Name)
	}
	return names
}

// Fit reports the first line that asks for something that the target lacks. It also picks the victims that are left to the seed.
func (s *Scenario) Fit(target Cluster, seed int64) error {
	if s.App != nil && s.App.Watch != nil && *s.App.Watch && strings.Contains(target.Protocol, "SSL") {
		return s.errorAt("app.watch", "the app's requests cannot be watched under TLS; leave watch out")
	}
	if s.Topic.Replicas > len(target.brokers()) {
		return s.errorAt("topic.replicas", "the topic is to have %d replicas, and the target has %d brokers; lower replicas", s.Topic.Replicas, len(target.brokers()))
	}
	then := target
	then.Nodes = slices.Clone(target.Nodes)
	for _, f := range s.Faults {
		lack := s.Lacks(f, then)
		if lack == "" {
			lack = then.apply(f, target, s.Topic.Replicas)
		}
		if lack != "" {
			return s.file.ErrorAt(f.Line, "cannot %s: %s", f, lack)
		}
	}
	schedule.PickVictims(s.Faults, seed, target.brokers(), s.Instances())
	return nil
}

// apply changes the nodes as a fault will, or says why it cannot.
func (t *Cluster) apply(f faults.Fault, atBoot Cluster, replicas int) (lack string) {
	named := f.Who.Nodes()
	versionOf := func(n cluster.Node) string { return cmp.Or(n.Version, t.Version) }
	switch f.Do {
	case faults.AddBroker:
		t.added++
		highest := slices.MaxFunc(atBoot.Nodes, func(a, b cluster.Node) int { return cmp.Compare(a.ID, b.ID) })
		t.Nodes = append(t.Nodes, cluster.Node{ID: highest.ID + t.added, Broker: true, Version: t.upgradedTo})
	case faults.RemoveBroker:
		// Kafka's own topics have 3 replicas.
		if t.removed++; len(atBoot.brokers())+int(t.added-t.removed) < max(min(3, len(atBoot.brokers())), replicas) {
			return "no broker could take its replicas; put an add-broker before it"
		}
		if named == nil {
			return ""
		}
		if err := cluster.CheckRemoval(named[0], t.Nodes, atBoot.Nodes); err != nil {
			return err.Error()
		}
		t.Nodes = slices.DeleteFunc(t.Nodes, func(n cluster.Node) bool { return n.ID == named[0] })
	case faults.Upgrade:
		t.upgradedTo, lack = f.Version, "that is the version that runs by then; boot the old one, with --kafka VERSION"
		for i, n := range t.Nodes {
			if (named == nil || slices.Contains(named, n.ID)) && versionOf(n) != f.Version {
				t.Nodes[i].Version, lack = f.Version, ""
			}
		}
	case faults.Finalize:
		if slices.ContainsFunc(t.Nodes, func(n cluster.Node) bool { return versionOf(n) != t.upgradedTo }) {
			return "the nodes have different versions by then; upgrade every node first"
		}
	}
	return lack
}

// Lacks says why a target cannot have a fault, or is empty.
func (s *Scenario) Lacks(f faults.Fault, target Cluster) string {
	if (f.Linked() || f.When != "" && s.App != nil) && strings.Contains(target.Protocol, "SSL") {
		return "that needs a proxy between the client and the brokers, which cannot be done under TLS"
	}
	if f.OnBrokers() {
		if lack := f.Do.Lacks(target.Target); lack != "" {
			return lack
		}
	}
	candidates := map[faults.Role][]string{faults.Random: target.brokers(), faults.App: s.Instances()}[f.Who]
	for _, id := range f.Who.Nodes() {
		if !slices.ContainsFunc(target.Nodes, func(n cluster.Node) bool { return n.ID == id }) {
			return cluster.NoSuchNode(id, target.Nodes).Error()
		}
	}
	switch {
	case f.Victim != "" && candidates == nil:
		return "a victim goes only with who: random or app; leave it out"
	case f.Victim != "" && !slices.Contains(candidates, f.Victim):
		return fmt.Sprintf("there is no victim %s; leave it out, or name one of %s", f.Victim, strings.Join(candidates, ", "))
	case (f.Do == faults.Reassign || f.Do == faults.MoveLeaders) && (len(target.brokers()) < 2 || target.NoReplication):
		return "that takes two brokers or more, which really copy their data"
	case f.Who == faults.Controller && !slices.ContainsFunc(target.Nodes, func(n cluster.Node) bool { return n.Controller }):
		return "the faults file reaches only brokers, and none of them is a controller; choose another role"
	case f.Who == faults.Follower && (len(target.brokers()) < 2 || s.Topic.Replicas == 1):
		return fmt.Sprintf("a partition with one replica has no follower, and the target has %d brokers", len(target.brokers()))
	}
	return ""
}

// Needs is what the scenario asks of the runner.
func (s *Scenario) Needs() lab.Needs {
	needs := lab.Needs{Groups: !s.Load.Direct()}
	for _, f := range s.Faults {
		if f.OnBrokers() {
			needs.Faults = append(needs.Faults, lab.Fault(f.Do.Name))
		}
		if f.Do == faults.Reassign || f.Do == faults.MoveLeaders {
			needs.APIs = []string{"AlterPartitionAssignments", "ListPartitionReassignments", "ElectLeaders"}
		}
		needs.Link, needs.Growth = needs.Link || f.Linked(), needs.Growth || f.Do == faults.AddPartitions
	}
	slices.Sort(needs.Faults)
	needs.Faults = slices.Compact(needs.Faults)
	return needs
}
