package faults

import (
	"strconv"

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
	// Topic is the workload's own. Grown tells the workload that it has more partitions.
	Topic *topic.Topic
	Grown func()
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

// Role is how a fault's victim is chosen: one of the constants, or a node's id. Without one, it is the topic.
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
	// Brokers is all of them.
	Brokers Role = "brokers"
)

var oneVictim = []Role{Leader, Follower, Controller, Coordinator, Random, App}

// Node is the id that a role names, if it is one.
func (r Role) Node() (id int32, is bool) {
	n, err := strconv.ParseUint(string(r), 10, 31)
	return int32(n), err == nil
}
