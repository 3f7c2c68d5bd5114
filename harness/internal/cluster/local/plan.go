// Package local runs a command for each node of a cluster, on loopback. It owns
// the nodes' state, signals, logs, ports and proxy, and knows nothing of what they run.
package local

import (
	"context"
	"os/exec"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// Plan is a cluster to boot.
type Plan struct {
	Nodes []cluster.Node
	// Listeners are the ports that a node needs. A broker has one that is ForClients.
	Listeners func(cluster.Node) []Listener
	// Install fills the folders of the nodes that were added, which all also lists, and sets their commands.
	Install func(ctx context.Context, added, all []*Node) error
	// Ready waits until the cluster serves. It gives up if alive fails.
	Ready func(ctx context.Context, connection driver.Connection, alive func(context.Context) error) error
	// Proxied puts the proxy in front of every listener that is not Direct.
	Proxied bool
	// WatchDisks and FakeClocks are those of cluster.Layout.
	WatchDisks, FakeClocks bool
	// Log is told of a boot that starts over.
	Log func(string)
}

// DataDir is the folder, within a node's own, that the faults on disks strike.
const DataDir = "data"

// Listener is one port of a node.
type Listener struct {
	Name string
	Use  Use
}

// Use says who connects to a listener.
type Use int

const (
	// ForClients is where clients speak Kafka's protocol, in plain text.
	ForClients Use = iota
	// ForPeers is where other nodes do.
	ForPeers
	// Direct is for traffic that the proxy could not read, such as TLS.
	Direct
)

// Ports are a listener's. They differ if the proxy is in front of it.
type Ports struct{ Bound, Advertised int }

// Command is a program to run. Its output goes to its node's log.
type Command struct {
	Args []string
	Dir  string
	// Env has NAME=value entries, which are added to the lab's own environment.
	Env []string
}

// Cmd is the command, ready to run.
func (c Command) Cmd() *exec.Cmd {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), c.Env...)
	return cmd
}
