package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// Cluster is what is known of a cluster before it boots, or before the run touches it.
type Cluster struct {
	cluster.Target
	Nodes []cluster.Node
}

func (t Cluster) brokers() int {
	return len(slices.DeleteFunc(slices.Clone(t.Nodes), func(n cluster.Node) bool { return !n.Broker }))
}

// Fit reports the first line that asks for something that the target lacks.
func (s *Scenario) Fit(target Cluster) error {
	if s.Topic.Replicas > target.brokers() {
		return s.errorAt("topic.replicas", "the topic is to have %d replicas, and the target has %d brokers; lower replicas", s.Topic.Replicas, target.brokers())
	}
	for _, f := range s.Faults {
		if lack := s.lacks(f, target); lack != "" {
			return s.file.ErrorAt(f.line, "cannot %s: %s", f, lack)
		}
	}
	return nil
}

func (s *Scenario) lacks(f Fault, target Cluster) string {
	if f.Linked() && strings.Contains(target.Protocol, "SSL") {
		return "that needs a proxy between the client and the brokers, which cannot be done under TLS"
	}
	for _, need := range f.brokerFaults(target) {
		switch {
		case need == lab.Cut && !target.PeerProxy:
			return "that needs the lab's proxy between the brokers, and only the jvm backend can do that; use --backend jvm"
		case need == lab.Fault(cluster.Isolate) && target.Attached:
			return "the lab cannot cut the network of someone else's brokers; pause the broker, or use a bundled cluster"
		case need != lab.Cut && !target.Can(cluster.Action(need)):
			return cmp.Or(target.NoFaults, "the "+target.Backend+" backend cannot")
		}
	}
	id, isNode := f.Who.Node()
	switch {
	case isNode && !slices.ContainsFunc(target.Nodes, func(n cluster.Node) bool { return n.ID == id }):
		return cluster.NoSuchNode(id, target.Nodes).Error()
	case f.Who == Controller && !slices.ContainsFunc(target.Nodes, func(n cluster.Node) bool { return n.Controller }):
		return "the faults file reaches only brokers, and none of them is a controller; choose another role"
	case f.Who == Follower && (target.brokers() < 2 || s.Topic.Replicas == 1):
		return fmt.Sprintf("a partition with one replica has no follower, and the target has %d brokers", target.brokers())
	}
	return ""
}

// brokerFaults is what a fault does to brokers.
func (f Fault) brokerFaults(target Cluster) []lab.Fault {
	switch {
	case f.Who == Instance || f.Who == Generator || f.Do == AddPartitions:
		return nil
	case f.Do == RollingRestart:
		return []lab.Fault{lab.Stop}
	case f.Do == Delay:
		return []lab.Fault{lab.Cut}
	case f.Do == Isolate && target.PeerProxy:
		// This backend isolates with its proxy, which only that layout has.
		return []lab.Fault{lab.Fault(cluster.Isolate), lab.Cut}
	default:
		return []lab.Fault{lab.Fault(f.Do)}
	}
}

// Needs is what the scenario asks of the runner.
func (s *Scenario) Needs(target Cluster) lab.Needs {
	needs := lab.Needs{Groups: true}
	for _, f := range s.Faults {
		needs.Faults = append(needs.Faults, f.brokerFaults(target)...)
		needs.Link, needs.Growth = needs.Link || f.Linked(), needs.Growth || f.Do == AddPartitions
	}
	slices.Sort(needs.Faults)
	needs.Faults = slices.Compact(needs.Faults)
	return needs
}
