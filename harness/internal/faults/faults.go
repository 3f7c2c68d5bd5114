// Package faults is the table of what can be done to brokers and clients. An experiment's
// Needs.Faults, a scenario, its schema and the fault command all go by it.
//
// A fault is made of the steps that experiments use. To add one, write its Kind in a file, and list it in All.
package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// All is the table.
var All = []*Kind{
	Kill, Stop, Pause, Isolate, Cut, Delay, DropResponse, DropRequest, RefuseRequest, DelayRequest, RollingRestart, AddPartitions,
	PowerCut, WipeDisk, FillDisk, CorruptLog, SkewClock, AddBroker, RemoveBroker, Reassign, MoveLeaders, Upgrade, Finalize,
}

// Kind is one kind of fault.
type Kind struct {
	// Name is as lab.Fault and a scenario's `do` spell it.
	Name string
	// Does completes "it needs to". Help is for a kind that the fault command can do to one node.
	Does, Help string

	// Required and Optional are the arguments that it takes, by their keys in a scenario.
	Required, Optional []string
	// Roles are those that it can strike. With Leader or Everyone among them, a node's id will do too, and with Everyone a list of ids.
	Roles []Role
	// InTurn strikes everyone who has the role, each once the last is back at work.
	InTurn bool

	// Action is what it does to a broker's process or container, and Undo what reverses that. Both may be empty.
	Action, Undo cluster.Action
	// OnTraffic means that it needs the proxy in its victim's path, where there can be one.
	OnTraffic bool
	// OnRequest means that it strikes single requests. With Brokers as its victim, those are between any two nodes.
	OnRequest bool
	// Lacks says why a target's brokers cannot have it, or is empty. It is nil for a fault that strikes no broker.
	Lacks func(cluster.Target) string

	// Inject returns once the fault is in force. It is nil for a kind that only experiments declare.
	// Heal ends the fault, and is nil for one that is over at once. Between them, the two prove
	// that it took effect: if it did not, one of them ends the attempt.
	Inject func(t *lab.T, victim Victim, f Fault) (heal func())
}

// Named finds the kind that an experiment declares. No target can have one that is not in the table.
func Named(name lab.Fault) *Kind {
	if i := slices.IndexFunc(All, func(k *Kind) bool { return k.Name == string(name) && k.Lacks != nil }); i >= 0 {
		return All[i]
	}
	return &Kind{Does: string(name) + " a broker", Lacks: func(cluster.Target) string { return "the lab has no such fault" }}
}

// Fault is one entry of a schedule: a kind, with its arguments.
type Fault struct {
	At  time.Duration
	Do  *Kind
	Who Role
	// Victim, unless empty, names the one who is struck first of several who have the role.
	Victim string
	// For is how long it lasts; zero is until the load ends. For a kind that is InTurn, it is how long each stays down.
	For time.Duration
	// By is the delay, or how far a clock goes ahead.
	By time.Duration
	// To is the new number of partitions.
	To int
	// Version is the one to upgrade to.
	Version string
	// Request is the kind that is struck, Times in a row; zero means once. Code is the error that refuses it.
	Request Request
	Times   int
	Code    int16
	// When, unless empty, holds the fault back from At until the workload is in that state.
	When State

	// Line is where a file has it, or zero.
	Line int
}

// State is a passing state of a workload or its cluster, at which a fault can be aimed.
type State string

// The states.
const (
	Election        State = "election"
	ISRChange       State = "isr-change"
	Rebalance       State = "rebalance"
	OpenTransaction State = "open-transaction"
	Committing      State = "commit"
	// Producing is an app with a Produce that has no answer yet. It is not among the States, as the fault makes it last.
	Producing State = "produce"
)

// States lists them.
var States = []State{Election, ISRChange, Rebalance, OpenTransaction, Committing}

func (k *Kind) String() string { return k.Name }

// String is the fault in a few words: "kill leader".
func (f Fault) String() string {
	words := strings.TrimSpace(fmt.Sprint(f.Do, " ", f.Who))
	if to := f.Goal(); to != "" {
		words += " to " + to
	}
	return words
}

// Goal is a scenario's `to`, or empty.
func (f Fault) Goal() string {
	if f.To != 0 {
		return fmt.Sprint(f.To)
	}
	return f.Version
}

// OnBrokers says whether it strikes brokers, and not a client or a topic.
func (f Fault) OnBrokers() bool { return f.Do.Lacks != nil && f.Who != App && f.Who != Load }

// WaitsForEarlier says whether a fault of this kind starts only when each earlier one of such a kind is over, as the steps of an operator do.
func (k *Kind) WaitsForEarlier() bool {
	return slices.Contains([]*Kind{AddBroker, RemoveBroker, Reassign, MoveLeaders, Upgrade, Finalize}, k)
}

// Takes says whether the kind can strike a role.
func (k *Kind) Takes(who Role) bool {
	nodes := len(who.Nodes())
	return slices.Contains(k.Roles, who) || nodes == 1 && slices.Contains(k.Roles, Leader) || nodes > 0 && slices.Contains(k.Roles, Everyone)
}

// Linked says whether the fault needs a proxy in front of its victim's client.
func (f Fault) Linked() bool { return (f.Do.OnTraffic || f.When == Producing) && !f.OnBrokers() }
