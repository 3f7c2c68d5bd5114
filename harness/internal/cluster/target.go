package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Target describes a backend's clusters. It is stored in run.json.
type Target struct {
	Backend string `json:"backend"`
	Version string `json:"version"`
	Timers  Timers `json:"timers"`
	// Product is what to call the target in front of its version.
	Product string `json:"product"`
	// Label, unless empty, is what the user wants reports to call the target.
	Label string `json:"label,omitempty"`
	// Runtime is what the brokers run on: a Java version, or an image.
	Runtime string `json:"runtime,omitempty"`
	// Settings are the broker settings that the lab chose or was given, without secrets.
	Settings map[string]string `json:"settings,omitempty"`
	// FreeBytes is the room for the brokers' data, if that is not on the disk of the lab's home.
	FreeBytes uint64 `json:"-"`
	// Topologies are those that Open can give; the first is the default.
	Topologies []Topology `json:"topologies,omitempty"`
	// Nodes are those that Open gives, if no topology says so.
	Nodes []Node `json:"nodes,omitempty"`
	// DeclaredTimers are the user's word, in milliseconds, and win over what the brokers tell.
	DeclaredTimers map[string]string `json:"declared_timers,omitempty"`
	// Actions are those that Do and Alter can perform.
	Actions []Action `json:"actions,omitempty"`
	// Disposable means that each Open boots a new cluster, which Close ends.
	Disposable bool `json:"disposable,omitempty"`
	// CustomSettings means that Open can boot a cluster with other settings than the run's.
	CustomSettings bool `json:"tailors,omitempty"`
	// PeerProxy means that Open can put the proxy between the brokers.
	PeerProxy bool `json:"peer_proxy,omitempty"`
	// Proxied means that the default layout has the proxy in its path.
	Proxied bool `json:"proxied,omitempty"`
	// Attached means that the cluster is someone else's.
	Attached bool `json:"attached,omitempty"`
	// Bootstrap is where an attached cluster was reached.
	Bootstrap []string `json:"bootstrap,omitempty"`
	// Brokers is how many an attached cluster has.
	Brokers int `json:"brokers,omitempty"`
	// Protocol is the security.protocol that an attached cluster was reached with.
	Protocol string `json:"security_protocol,omitempty"`
	// NoReplication means that the target reports replicas, but copies nothing.
	NoReplication bool `json:"no_replication,omitempty"`
	// InProcess means that the brokers run inside the lab, so that their CPU time cannot be told from its own.
	InProcess bool `json:"in_process,omitempty"`
	// NoFaults says why an action is missing from Actions, and how to enable it.
	NoFaults string `json:"no_faults,omitempty"`
}

// FromFile is the Backend of a target that a cluster file describes.
const FromFile = "cluster-file"

func (t Target) String() string { return cmp.Or(t.Label, t.Description()) }

// Description says what the target is, whatever its label.
func (t Target) Description() string {
	switch {
	case t.Backend == FromFile:
		return strings.TrimSpace(t.Product+" "+t.Version) + " (cluster file)"
	case t.Attached && len(t.Bootstrap) > 0:
		return fmt.Sprintf("%s at %s (%s)", t.Product, t.Bootstrap[0], t.Version)
	case strings.HasPrefix(t.Product, t.Backend):
		// The backend is the product, and its version is not a Kafka version.
		return fmt.Sprintf("%s with %s timers", t.Product, t.Timers)
	default:
		return fmt.Sprintf("%s %s (%s, %s timers)", t.Product, t.Version, t.Backend, t.Timers)
	}
}

// Name is the target in a word, for the middle of a sentence.
func (t Target) Name() string {
	if t.Backend == FromFile {
		return t.Product
	}
	return t.Backend
}

// Can says whether the target's nodes can be made to undergo an action.
func (t Target) Can(action Action) bool { return slices.Contains(t.Actions, action) }

// LacksAction is empty if they can, and else says why not.
func (t Target) LacksAction(action Action) string {
	switch {
	case t.Can(action):
		return ""
	case action.Alters() && t.Attached:
		return t.reasonForLack("")
	case action == AddBroker, action == RemoveBroker:
		return t.reasonForLack("that takes a cluster file with replicas that last, and a controller apart from its brokers")
	case action == SkewClock, action == Upgrade, action == Finalize:
		return t.reasonForLack("a cluster file says nothing of its brokers' clocks, versions or features")
	case action.Alters():
		return t.reasonForLack(t.NoFaults)
	case action == Isolate && t.Attached:
		return "the lab cannot cut the network of someone else's brokers; pause the broker, or use a bundled cluster"
	case action == Isolate && t.Backend == FromFile:
		return t.LacksPeerProxy()
	default:
		return cmp.Or(t.NoFaults, "the "+t.Backend+" backend cannot")
	}
}

// DefaultTopology is the topology for experiments that ask for none. It is empty if unknown.
func (t Target) DefaultTopology() Topology {
	if len(t.Topologies) == 0 {
		return ""
	}
	return t.Topologies[0]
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
	return "it needs a cluster with other settings: " + t.reasonForLack("a cluster file has only its own")
}

// LacksPeerProxy is empty if the lab's proxy can stand between the target's nodes.
func (t Target) LacksPeerProxy() string {
	if t.PeerProxy {
		return ""
	}
	return t.reasonForLack("the cluster file names no peer_ports to put the proxy in front of")
}

// reasonForLack says why the target lacks what the jvm backend has; withFile is the reason for a cluster file.
// It suggests that backend only to a user of another bundled one: the others want to test their own broker.
func (t Target) reasonForLack(withFile string) string {
	switch {
	case t.Attached:
		return "the lab cannot do that to a cluster that it did not start"
	case t.Backend == FromFile:
		return withFile
	default:
		return "only the jvm backend can do that; use --backend jvm"
	}
}

// CheckLabel refuses a name that would not fit a heading or a table's column. Its error completes a sentence such as "the name …".
func CheckLabel(name string) error {
	const longest = 60
	if name == "" || utf8.RuneCountInString(name) > longest || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("must be one line of 1 to %d characters", longest)
	}
	return nil
}
