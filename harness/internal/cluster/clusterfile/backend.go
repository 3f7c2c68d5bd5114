package clusterfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
)

// prepareTimeout is long because a prepare command may compile the broker.
const prepareTimeout = 10 * time.Minute

// Backend boots the clusters that a file describes.
type Backend struct {
	file *File
	log  func(string)
}

// New returns a backend. Log is told of a boot that starts over.
func New(file *File, log func(string)) *Backend { return &Backend{file, log} }

// Prepare says what the file describes. It runs nothing.
func (b *Backend) Prepare(context.Context) (cluster.Target, error) {
	if b.file.durable && b.file.ignoresDir {
		b.log("the cluster file never gives a broker {dir}, so runs may share its data; have it write there, or say durable: false")
	}
	return b.file.target(), nil
}

func (f *File) target() cluster.Target {
	target := cluster.Target{
		Backend: cluster.FromFile, Product: f.name, Version: f.version, Timers: cluster.Stock, Nodes: f.nodes(), DeclaredTimers: f.timers,
		Disposable: true, NoReplication: !f.replicates, PeerProxy: f.peerPorts != nil, Actions: slices.Clone(cluster.Actions),
	}
	if f.fastTimers {
		target.Timers = cluster.Fast
	}
	if f.topology != "" {
		target.Topologies = []cluster.Topology{f.topology}
	}
	if !f.durable {
		target.NoFaults = "the cluster file says that a broker keeps nothing across a restart (durable: false)"
	}
	if f.durable && !f.ignoresDir {
		target.Actions = append(target.Actions, cluster.PowerCut, cluster.WipeDisk, cluster.FillDisk, cluster.CorruptLog)
	} else if f.durable {
		target.NoFaults = "the cluster file never gives a broker {dir}, so the lab does not know its data"
	}
	if f.durable && f.replicates && f.controller != nil {
		target.Actions = append(target.Actions, cluster.AddBroker, cluster.RemoveBroker)
	}
	target.Actions = slices.DeleteFunc(target.Actions, func(a cluster.Action) bool {
		return !f.durable && (a == cluster.Kill || a == cluster.Stop) || !target.PeerProxy && a == cluster.Isolate
	})
	return target
}

// Open boots a cluster.
func (b *Backend) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	c := &Cluster{file: b.file, id: local.NewUUID()}
	var err error
	c.Cluster, err = local.Boot(ctx, local.Plan{
		Nodes: b.file.nodes(), Listeners: b.file.listeners, Install: c.install, Ready: b.file.awaitBoot,
		Proxied: layout.Proxied && b.file.peerPorts != nil, WatchDisks: layout.WatchDisks, Log: b.log,
	})
	if err != nil {
		return nil, fmt.Errorf("booting %s: %w", b.file.source.Path, err)
	}
	return c, nil
}

func (f *File) listeners(n cluster.Node) []local.Listener {
	listeners := []local.Listener{{Name: clientPort, Use: local.Direct}}
	if n.Broker {
		listeners[0].Use = local.ForClients
	}
	for _, name := range f.ports {
		use := local.Direct
		if slices.Contains(f.peerPorts, name) {
			use = local.ForPeers
		}
		listeners = append(listeners, local.Listener{Name: name, Use: use})
	}
	return listeners
}

// Cluster is the processes of a cluster file.
type Cluster struct {
	*local.Cluster
	file *File
	id   string
}

// Do refuses what the file rules out.
func (c *Cluster) Do(ctx context.Context, action cluster.Action, node int32) error {
	if target := c.file.target(); !target.Can(action) {
		return fmt.Errorf("cannot %s a broker: %s", action, target.LacksAction(action))
	}
	return c.Cluster.Do(ctx, action, node)
}

func (c *Cluster) install(ctx context.Context, added, all []*local.Node) error {
	programs := make([]filled, len(added))
	// A node may log what another has sent it, so each hides the values of all.
	secrets := secret.InEnvironment(os.Environ())
	for i, n := range added {
		var err error
		if programs[i], err = (scope{file: c.file, clusterID: c.id, node: n, all: all}).fillProgram(); err != nil {
			return err
		}
		secrets = append(secrets, valuesToHide(programs[i].env, c.file.programOf(n.Node).env)...)
	}
	for i, n := range added {
		n.Command, n.Secrets = programs[i].start, secret.ByLine(secrets)
		if err := c.prepare(ctx, n, programs[i]); err != nil {
			return err
		}
	}
	return nil
}

// ownValue matches a template that has nothing but the lab's own folder or address.
var ownValue = regexp.MustCompile(`^(\{dir\}|((127\.0\.0\.1|localhost):)?\{(port|advertised)(\.\w+)?\})$`)

// valuesToHide leaves out the lab's own values, and one such as "1" or "true", unless its name says that it is a secret.
func valuesToHide(env map[string]string, written map[string]template) (values []secret.Text) {
	for name, value := range env {
		if ownValue.MatchString(written[name].text) {
			continue
		}
		lines := secret.ByLine([]secret.Text{secret.Text(value)})
		if !secret.IsVariable(name) {
			lines = secret.Telling(lines)
		}
		values = append(values, lines...)
	}
	return values
}

func (c *Cluster) prepare(ctx context.Context, n *local.Node, p filled) error {
	err := errors.Join(os.Mkdir(filepath.Join(n.Dir, local.DataDir), 0o700), os.Mkdir(filepath.Join(n.Dir, filesDir), 0o700))
	for name, text := range p.files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(n.Dir, filesDir, name), []byte(text), 0o600))
	}
	if err != nil || p.prepare.Args == nil {
		return err
	}
	limited, cancel := context.WithTimeoutCause(ctx, prepareTimeout, fmt.Errorf("it did not end within %v; what keeps running belongs in start", prepareTimeout))
	defer cancel()
	output, err := n.Run(limited, p.prepare)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("prepare, on line %d, failed for node %d (%w). The end of its output:%s",
			c.file.programOf(n.Node).prepare[0].line, n.ID, err, cluster.EndOfLog([]byte(output)))
	}
	return err
}
