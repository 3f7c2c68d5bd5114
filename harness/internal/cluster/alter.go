package cluster

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// The actions that change a node's disk, clock or version, or the cluster's members. A run uses such a cluster for no other attempt.
const (
	PowerCut     Action = "power-cut"
	WipeDisk     Action = "wipe-disk"
	FillDisk     Action = "fill-disk"
	CorruptLog   Action = "corrupt-log"
	SkewClock    Action = "skew-clock"
	AddBroker    Action = "add-broker"
	RemoveBroker Action = "remove-broker"
	Upgrade      Action = "upgrade"
	Finalize     Action = "finalize"

	// Fetch does the slow part of an Upgrade beforehand.
	Fetch Action = "fetch"
)

// Alterations lists the actions that change a cluster. Alter takes these, and Fetch.
var Alterations = []Action{PowerCut, WipeDisk, FillDisk, CorruptLog, SkewClock, AddBroker, RemoveBroker, Upgrade, Finalize}

// Alters says whether the action is one of Alterations.
func (a Action) Alters() bool { return slices.Contains(Alterations, a) }

// Order is an action, with the arguments that it takes.
type Order struct {
	Action Action
	Node   int32
	// Seed decides where a file is cut or damaged.
	Seed int64
	// By is how far a clock goes ahead.
	By      time.Duration
	Version string
}

// Outcome is what an order has done.
type Outcome struct {
	// Node is the one that it struck or added.
	Node int32
	// Bytes is how many a power cut dropped.
	Bytes int64
	// Features has the levels that Finalize has set.
	Features map[string]string
	// Text completes a sentence about the node, or is empty.
	Text string
}

// ErrCannot is part of Alter's error for an order that only the attempt shows to be impossible on this target.
var ErrCannot = errors.New("this cluster cannot have that fault")

// For adds what some actions need from the boot on.
func (l Layout) For(actions ...Action) Layout {
	for _, action := range actions {
		l.Altered = l.Altered || action.Alters()
		l.WatchDisks = l.WatchDisks || action == PowerCut || action == FillDisk
		l.FakeClocks = l.FakeClocks || action == SkewClock
	}
	return l
}

// CheckRemoval refuses to take away a node that is no broker, or the majority of the controllers that the cluster was booted with.
func CheckRemoval(id int32, nodes, atBoot []Node) error {
	i := slices.IndexFunc(nodes, func(n Node) bool { return n.ID == id })
	controllers := func(nodes []Node) int {
		return len(slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return !n.Controller }))
	}
	switch {
	case i < 0:
		return NoSuchNode(id, nodes)
	case !nodes[i].Broker:
		return fmt.Errorf("node %d is no broker", id)
	case nodes[i].Controller && 2*(controllers(nodes)-1) <= controllers(atBoot):
		return fmt.Errorf("node %d is a controller too, and the quorum needs it; use --topology split", id)
	}
	return nil
}

// Faketime finds the build of libfaketime that is safe for threads.
func Faketime() (string, error) {
	for _, dir := range []string{"/usr/lib/*", "/usr/lib", "/usr/lib64", "/usr/local/lib"} {
		if found, _ := filepath.Glob(dir + "/*faketime/libfaketimeMT.so.1"); found != nil {
			return found[0], nil
		}
	}
	return "", errors.New("that takes Linux and libfaketime; install it with apt install libfaketime, or dnf install libfaketime")
}
