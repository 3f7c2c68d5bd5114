package cluster

import (
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// Layout is the cluster that a job needs. Equal layouts can share one.
type Layout struct {
	Topology Topology
	// Proxied puts the proxy in front of every listener.
	Proxied bool
	// Direct keeps it out of the path, on a target whose own cluster has it there.
	Direct bool
	// Altered is a cluster that its one job will leave changed. WatchDisks and FakeClocks slow the brokers a little.
	Altered, WatchDisks, FakeClocks bool
	// OwnerRestarts lets the owner of an attached cluster take brokers down meanwhile, as for an upgrade, as long as one answers.
	OwnerRestarts bool
	// Version is empty for the run's own.
	Version string
	// Custom is nil for the run's usual settings.
	Custom *Custom
}

// Custom is how one cluster differs from the others of its run. broker.Spec documents the fields.
type Custom struct {
	Settings       map[string]string
	Features       map[string]int
	TLS, Optimised bool
}

// BehindProxy is a cluster of a target with PeerProxy.
type BehindProxy interface {
	// Proxy is nil unless the layout is Proxied.
	Proxy() *proxy.Proxy
}

// WithTLS is a cluster of a target with CustomSettings.
type WithTLS interface {
	// Encrypted is the way in through TLS, if the layout has one.
	Encrypted() driver.Connection
}

// DefaultLayout is the layout for whoever asks for nothing.
func (t Target) DefaultLayout() Layout { return Layout{Topology: t.DefaultTopology()} }

// Boots says whether Open gives a new cluster for a layout, which Close ends.
func (t Target) Boots(layout Layout) bool {
	return t.Disposable || (t.CustomSettings || t.PeerProxy) && layout != t.DefaultLayout()
}

// LacksCustomSettings is empty if the target has that, and else says what to do.
func (t Target) LacksCustomSettings() string {
	if t.CustomSettings {
		return ""
	}
	return "it needs a cluster with other settings: " + t.onlyOnJVM("a cluster file has only its own")
}

// LacksPeerProxy is empty if the lab's proxy can stand between the target's nodes.
func (t Target) LacksPeerProxy() string {
	if t.PeerProxy {
		return ""
	}
	return t.onlyOnJVM("the cluster file names no peer_ports to put the proxy in front of")
}

// onlyOnJVM ends the reason for a skip. Another backend is no advice to someone who wants to test their own broker.
func (t Target) onlyOnJVM(withFile string) string {
	switch {
	case t.Attached:
		return "the lab cannot do that to a cluster that it did not start"
	case t.Backend == FromFile:
		return withFile
	default:
		return "only the jvm backend can do that; use --backend jvm"
	}
}

// Topology is where the controllers run.
type Topology string

const (
	// Combined is nodes 1 to 3, each both broker and controller.
	Combined Topology = "combined"
	// Split is brokers 1 to 3, and node 4 as the only controller.
	Split Topology = "split"
	// Single is one node that is both, for an experiment's own cluster.
	Single Topology = "single"
)

// Nodes are the ids and roles in a bundled cluster.
func (t Topology) Nodes() []Node {
	if t == Single {
		return []Node{{ID: 1, Broker: true, Controller: true}}
	}
	if t == Split {
		return []Node{{ID: 1, Broker: true}, {ID: 2, Broker: true}, {ID: 3, Broker: true}, {ID: 4, Controller: true}}
	}
	return []Node{{ID: 1, Broker: true, Controller: true}, {ID: 2, Broker: true, Controller: true}, {ID: 3, Broker: true, Controller: true}}
}

// First lists the topologies that a bundled backend has, beginning with this one.
func (t Topology) First() []Topology {
	if t == Split {
		return []Topology{Split, Combined}
	}
	return []Topology{Combined, Split}
}
