package jvm

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
)

// Cluster is a set of Kafka processes.
type Cluster struct {
	*local.Cluster
	backend *Backend
	plan    blueprint
	// id is new each time, which keeps two labs' nodes apart.
	id string
	// version is that of the boot, or of the last upgrade.
	version atomic.Pointer[string]
	// key is the TLS listeners' private key. It and encrypted are empty unless the plan asks for TLS.
	key       string
	encrypted driver.Connection
}

// blueprint is a cluster to boot.
type blueprint struct {
	nodes    []cluster.Node
	settings map[string]string
	features map[string]int
	// flags tune Java.
	flags  []string
	tls    bool
	layout cluster.Layout
}

// Encrypted is the way in through the TLS listener, if there is one.
func (c *Cluster) Encrypted() driver.Connection { return c.encrypted }

func (b *Backend) boot(ctx context.Context, plan blueprint) (_ *Cluster, err error) {
	c := &Cluster{backend: b, plan: plan, id: local.NewUUID()}
	c.version.Store(&plan.layout.Version)
	if plan.tls {
		c.encrypted.TLS = &driver.TLS{}
		if c.encrypted.TLS.CA, c.key, err = selfSigned(); err != nil {
			return nil, err
		}
	}
	c.Cluster, err = local.Boot(ctx, local.Plan{
		Nodes: plan.nodes, Listeners: c.listeners, Install: c.install, Ready: admin.AwaitBoot, Log: b.options.Log,
		Proxied: plan.layout.Proxied, WatchDisks: plan.layout.WatchDisks, FakeClocks: plan.layout.FakeClocks,
	})
	if err == nil {
		return c, nil
	}
	// Java's words would hide this cause.
	if ctx.Err() == nil {
		if damage := jdk.DamagedJar(b.jars.dir); damage != nil {
			err = fmt.Errorf("in %s, %w; replace the folder with a fresh copy of Kafka", b.jars.dir, damage)
		}
	}
	return nil, err
}

func (c *Cluster) install(ctx context.Context, added, all []*local.Node) error {
	c.encrypted.Bootstrap = nil
	for _, n := range all {
		if ports, has := n.Ports[forTLSClients]; has {
			c.encrypted.Bootstrap = append(c.encrypted.Bootstrap, cluster.Address(ports.Advertised))
		}
	}
	// A node that is wiped keeps its version, and one that is added gets the last that was asked for.
	release, err := c.backend.release(ctx, cmp.Or(added[0].Version, *c.version.Load()))
	if err != nil {
		return err
	}
	for _, n := range added {
		if err := writeConfig(n.Dir, c.settingsOf(n, all)); err != nil {
			return err
		}
		c.runOn(release, n)
	}
	return c.format(ctx, release, added)
}

func (c *Cluster) runOn(release *Backend, n *local.Node) {
	flags := c.plan.flags
	if slices.Equal(flags, optimisedFlags) {
		flags = append(slices.Clip(flags), "-Xlog:gc:file="+cluster.GCLog+"::filecount=0")
	}
	n.Command, n.Version = release.command(n.Dir, flags, "kafka.Kafka", configFile), release.jars.version
}

// command runs Java in a node's folder, with Kafka on the class path.
func (b *Backend) command(dir string, tuning []string, args ...string) local.Command {
	flags := []string{
		"-cp", filepath.Join(b.jars.dir, "*"), "-Xms256m", "-Xmx512m",
		"-Dlog4j2.configurationFile=" + loggingFile, "-Dlog4j2.disable.jmx=true",
		"-Djava.awt.headless=true", "-Djava.net.preferIPv4Stack=true",
		// Verifying Apache's own classes again takes a tenth of a short-lived broker's CPU time.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		// A killed JVM would leave its counters and unpacked codecs in /tmp.
		"-XX:-UsePerfData", "-Djava.io.tmpdir=.",
	}
	if b.jars.log4j1 {
		flags = append(flags, "-Dlog4j.configuration=file:"+oldLoggingFile)
	}
	if b.archive != "" {
		flags = append(flags, "-XX:SharedArchiveFile="+b.archive)
	}
	return local.Command{Args: slices.Concat([]string{b.java.Path}, flags, tuning, args), Dir: dir, Env: jdk.Environment()}
}
