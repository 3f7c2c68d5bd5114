package scenario

import (
	"fmt"
	"strconv"
	"time"
)

// Fault is one entry of the timeline.
type Fault struct {
	At  time.Duration
	Do  Action
	Who Role
	// For is how long it lasts; zero is until the load ends. In a rolling restart, it is how long each stays down.
	For time.Duration
	// By is the delay.
	By time.Duration
	// To is the new number of partitions.
	To int
	// Request is the one whose response is dropped.
	Request Request

	line int
}

// Action is what a fault does.
type Action string

// The actions.
const (
	Kill           Action = "kill"
	Stop           Action = "stop"
	Pause          Action = "pause"
	Isolate        Action = "isolate"
	Delay          Action = "delay"
	DropResponse   Action = "drop-response"
	RollingRestart Action = "rolling-restart"
	AddPartitions  Action = "add-partitions"
)

// Role is how a fault's victim is chosen: one of the constants, or a node's id.
type Role string

// The roles.
const (
	Leader      Role = "leader"
	Follower    Role = "follower"
	Controller  Role = "controller"
	Coordinator Role = "coordinator"
	Random      Role = "random"
	// Instance is one of the app's, each in turn.
	Instance Role = "app"
	// Generator is the lab's own producer.
	Generator Role = "load"
	// Brokers is all of them, one after the other.
	Brokers Role = "brokers"
)

// Node is the id that a role names, if it is one.
func (r Role) Node() (id int32, is bool) {
	n, err := strconv.ParseUint(string(r), 10, 31)
	return int32(n), err == nil
}

// Request is a kind of request that a client makes.
type Request string

// The requests whose response can be dropped.
const (
	Produce Request = "produce"
	Commit  Request = "commit"
)

// String is the fault in a few words: "kill leader".
func (f Fault) String() string {
	if f.Do == AddPartitions {
		return fmt.Sprint(f.Do, " to ", f.To)
	}
	return fmt.Sprint(f.Do, " ", f.Who)
}

// Linked says whether the fault needs a proxy in front of its victim's client.
func (f Fault) Linked() bool {
	return f.Do == DropResponse || f.Who == Instance && (f.Do == Isolate || f.Do == Delay)
}
