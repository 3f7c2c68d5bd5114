package cluster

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
