// Package clusterfile runs any broker, from the commands in a user's cluster file.
package clusterfile

import (
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/cluster"
)

// File is a cluster file. docs/reference/cluster-file.md describes the keys.
type File struct {
	source *yamlfile.File
	// dir is where the commands run.
	dir           string
	name, version string
	ids           []int32
	topology      cluster.Topology
	// ports has every named port, and peerPorts those on which nodes speak Kafka's protocol to each other.
	ports, peerPorts []string
	lists            map[string]template
	timers           map[string]string
	broker           program
	// controller is nil unless there is one more node, which is no broker.
	controller *program

	fastTimers, durable, replicates bool
	// ignoresDir means that a broker is never told its own folder.
	ignoresDir bool
	// lines has the line of each key at the top.
	lines map[string]int
}

// program is what one kind of node runs.
type program struct {
	prepare, start []template
	env, files     map[string]template
}

// nodes lists the brokers, and then the controller.
func (f *File) nodes() []cluster.Node {
	var nodes []cluster.Node
	var highest int32
	for _, id := range f.ids {
		nodes, highest = append(nodes, cluster.Node{ID: id, Broker: true, Controller: f.topology == cluster.Combined}), max(highest, id)
	}
	if f.controller != nil {
		nodes = append(nodes, cluster.Node{ID: highest + 1, Controller: true})
	}
	return nodes
}

func (f *File) programOf(n cluster.Node) *program {
	if n.Broker {
		return &f.broker
	}
	return f.controller
}
