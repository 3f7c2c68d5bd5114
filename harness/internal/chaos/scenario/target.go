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
}

func (t Cluster) brokers() (names []string) {
	for _, n := range t.Nodes {
		if n.Broker {
			names = append(names, faults.Broker(n.ID).Name)
		}
	}
	return names
}

// InstanceName is the name of the app's n-th instance, from 1.
func InstanceName(n int) string { return fmt.Sprint("app-", n) }

// Instances names them all.
func (s *Scenario) Instances() (names []string) {
	for n := 1; s.App != nil && n <= s.App.Instances; n++ {
		names = append(names, InstanceName(n))
	}
	return names
}

// Fit reports the first line that asks for something that the target lacks. It also picks the victims that are left to the seed.
func (s *Scenario) Fit(target Cluster, seed int64) error {
	if s.Topic.Replicas > len(target.brokers()) {
		return s.errorAt("topic.replicas", "the topic is to have %d replicas, and the target has %d brokers; lower replicas", s.Topic.Replicas, len(target.brokers()))
	}
	then, spare := target, len(target.brokers())-max(min(3, len(target.brokers())), s.Topic.Replicas) // Kafka's own topics have 3 replicas.
	for _, f := range s.Faults {
		lack := s.lacks(f, then)
		switch {
		case lack != "":
		case f.Do == faults.AddBroker:
			highest := slices.MaxFunc(then.Nodes, func(a, b cluster.Node) int { return cmp.Compare(a.ID, b.ID) })
			then.Nodes, spare = append(slices.Clone(then.Nodes), cluster.Node{ID: highest.ID + 1, Broker: true}), spare+1
		case f.Do == faults.RemoveBroker && spare == 0:
			lack = "no broker could take its replicas; put an add-broker before it"
		case f.Do == faults.RemoveBroker:
			spare--
		}
		if lack != "" {
			return s.file.ErrorAt(f.Line, "cannot %s: %s", f, lack)
		}
	}
	schedule.PickVictims(s.Faults, seed, target.brokers(), s.Instances())
	return nil
}

func (s *Scenario) lacks(f faults.Fault, target Cluster) string {
	if f.Linked() && strings.Contains(target.Protocol, "SSL") {
		return "that needs a proxy between the client and the brokers, which cannot be done under TLS"
	}
	if f.OnBrokers() && f.Do.Lacks(target.Target) != "" {
		return f.Do.Lacks(target.Target)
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
	needs := lab.Needs{Groups: true}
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
