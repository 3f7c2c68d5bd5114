package cluster

import (
	"fmt"
	"strings"
)

// GCLog is the file in its working folder where a node that is measured notes its collector's pauses.
const GCLog = "gc.log"

// Node is one Kafka process.
type Node struct {
	ID         int32 `json:"id"`
	Broker     bool  `json:"broker"`
	Controller bool  `json:"controller"`
	// Address is where clients reach a broker.
	Address string `json:"address,omitempty"`
	State   State  `json:"state,omitempty"`
	PID     int    `json:"pid,omitempty"`
	// Version is the Kafka that it runs, if the lab knows.
	Version string `json:"version,omitempty"`
	// Exits is how often it has been Exited. That state may be over before anyone looks.
	Exits int `json:"exits,omitempty"`
}

// Name is a node's name in the history.
func Name(id int32) string { return fmt.Sprint("broker-", id) }

// Roles is the node's process.roles.
func (n Node) Roles() string {
	var roles []string
	if n.Broker {
		roles = append(roles, "broker")
	}
	if n.Controller {
		roles = append(roles, "controller")
	}
	return strings.Join(roles, ",")
}

// Rack is a bundled broker's broker.rack: each has one to itself.
func (n Node) Rack() string { return fmt.Sprint("rack-", n.ID) }

// State is what a node's process is doing.
type State string

// The states.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Paused   State = "paused"
	Isolated State = "isolated"
	// Crashed means stopped, though nobody asked.
	Crashed State = "crashed"
	// Exited is the same after a fault of which a broker may die.
	Exited      State = "exited"
	DiskFull    State = "disk-full"
	ClockSkewed State = "clock-skewed"
)

// NoSuchNode is the error for an id that none of the nodes has.
func NoSuchNode(id int32, nodes []Node) error {
	var ids []int32
	for _, n := range nodes {
		ids = append(ids, n.ID)
	}
	return fmt.Errorf("there is no node %d; the nodes are %v", id, ids)
}
