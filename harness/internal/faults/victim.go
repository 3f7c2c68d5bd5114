package faults

import (
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/fault"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

// Victim is who is struck: a broker, a client or a topic. Each has only the fields that apply.
type Victim struct {
	// Name is its name in the history.
	Name    string
	Process fault.Victim
	// Link is the way by which a client reaches the brokers.
	Link *network.Link
	// Topics are the workload's own. Grown tells the workload that the first has more partitions.
	Topics []*topic.Topic
	Grown  func()
}

// Broker is the victim with that node id.
func Broker(id int32) Victim { return Victim{Name: fault.Broker(id).Name(), Process: fault.Broker(id)} }

// traffic is a client's with the brokers, or a broker's with the other nodes.
func (v Victim) traffic() network.Path {
	if broker, isBroker := v.Process.(fault.Broker); isBroker {
		return network.Around(broker)
	}
	return v.Link.Traffic()
}

// Role is how a fault's victim is chosen: one of the constants, or nodes' ids with commas between them. Without one, it is the topics or the cluster.
type Role string

// The roles.
const (
	Leader      Role = "leader"
	Follower    Role = "follower"
	Controller  Role = "controller"
	Coordinator Role = "coordinator"
	Random      Role = "random"
	// App is an instance of the user's program, each in turn.
	App Role = "app"
	// Load is the lab's own producer.
	Load Role = "load"
	// Brokers is all of them in turn, or the requests between them.
	Brokers Role = "brokers"
	// Everyone is every broker at the same instant or, in an upgrade, every node.
	Everyone Role = "all"
)

var (
	oneBroker = []Role{Leader, Follower, Controller, Coordinator, Random}
	anyBroker = append(slices.Clone(oneBroker), Everyone)
	anyVictim = append(slices.Clone(oneBroker), App, Everyone)
)

// Nodes is the ids that a role names, if it is made of those.
func (r Role) Nodes() (ids []int32) {
	for word := range strings.SplitSeq(string(r), ",") {
		id, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return nil
		}
		ids = append(ids, int32(id))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
