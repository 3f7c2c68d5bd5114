// Package cluster is what the lab needs from a target. The backends, in the
// folders below, provide it.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafkalab/harness/internal/kafka/driver"
)

// Backend opens clusters of one kind.
type Backend interface {
	// Prepare does the one-off work, such as fetching jars, and says what Open will give.
	Prepare(ctx context.Context) (Target, error)
	// Open returns a cluster whose brokers all answer, in one of the target's
	// topologies. The rest of the layout takes CustomSettings or PeerProxy.
	Open(ctx context.Context, layout Layout) (Cluster, error)
}

// Cluster is a set of running nodes. It is safe for concurrent use.
type Cluster interface {
	Connection() driver.Connection
	Nodes(ctx context.Context) ([]Node, error)
	// Do returns once the action has taken effect on the node's process. A node
	// that was started may not have rejoined yet.
	Do(ctx context.Context, action Action, node int32) error
	// Check fails if a node has died unplanned, and shows the end of its log.
	Check(ctx context.Context) error
	// SaveLogs copies the nodes' logs into an existing folder.
	SaveLogs(ctx context.Context, dir string) error
	// Close ends a disposable cluster, and lets go of any other.
	Close() error
}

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
		return t.onlyOnJVM("")
	case action == AddBroker, action == RemoveBroker:
		return t.onlyOnJVM("that takes a cluster file with replicas that last, and a controller apart from its brokers")
	case action == SkewClock, action == Upgrade, action == Finalize:
		return t.onlyOnJVM("a cluster file says nothing of its brokers' clocks, versions or features")
	case action.Alters():
		return t.onlyOnJVM(t.NoFaults)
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

// CheckLabel refuses a name that would not fit a heading or a table's column. Its error goes after the name's own name.
func CheckLabel(name string) error {
	const longest = 60
	if name == "" || utf8.RuneCountInString(name) > longest || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("must be one line of 1 to %d characters", longest)
	}
	return nil
}

var versionForm = regexp.MustCompile(`^(\d+)\.(\d+)\.\d+$`)

// CheckVersion refuses what is not a release that the bundled backends can boot.
func CheckVersion(version string) error {
	parts := versionForm.FindStringSubmatch(version)
	if parts == nil {
		return fmt.Errorf("%q is not a Kafka version; give all three numbers, such as --kafka %s", version, DefaultVersion)
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	// Before 3.9, a controller cannot advertise the proxy's address.
	if major < 3 || major == 3 && minor < 9 {
		return fmt.Errorf("the lab boots Kafka 3.9 and later, not %s; try --kafka %s, or start an older one with --cluster FILE", version, DefaultVersion)
	}
	return nil
}
