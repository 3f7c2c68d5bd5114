// Package jvm runs Apache Kafka's own jars as local processes, on loopback.
package jvm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/cluster"
)

// The jars and the class archive take about 150 MB, and the core suite's data less.
const neededRoom = 500 << 20

// singleNode lets one broker make the internal topics.
var singleNode = map[string]string{
	"offsets.topic.replication.factor":                 "1",
	"transaction.state.log.replication.factor":         "1",
	"transaction.state.log.min.isr":                    "1",
	"share.coordinator.state.topic.replication.factor": "1",
	"share.coordinator.state.topic.min.isr":            "1",
}

// optimisedFlags are those of Kafka's own start-up script.
var optimisedFlags = []string{"-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35", "-XX:MaxInlineLevel=15"}

// Options is what the user chose. The keeper passes it on to the runs that use its cluster.
type Options struct {
	// Version is empty for the default, or for whatever KafkaHome has.
	Version   string
	KafkaHome string
	Timers    cluster.Timers
	// Topology is the default one; empty means combined.
	Topology  cluster.Topology
	Overrides map[string]string
	// Optimised runs Java as in production, for a run that measures the brokers themselves.
	Optimised bool
	// Log is told of slow one-off work.
	Log func(string)
}

// Backend boots clusters.
type Backend struct {
	options  Options
	java     jdk.Java
	jars     jars
	settings map[string]string
	// archive is a class-data archive, or empty.
	archive string
	// others has a prepared backend for each other version, as a function that makes it once.
	others sync.Map
}

// New returns a backend. Nothing is checked before Prepare.
func New(options Options) *Backend { return &Backend{options: options} }

// Preview checks the settings, the version, Java and the disk.
func (b *Backend) Preview(ctx context.Context) (_ cluster.Target, err error) {
	if b.settings, err = cluster.Settings(b.options.Timers, b.options.Overrides); err != nil {
		return cluster.Target{}, err
	}
	version := cmp.Or(b.options.Version, cluster.DefaultVersion)
	if b.options.KafkaHome == "" {
		err = cluster.CheckVersion(version)
	} else {
		b.jars, err = b.options.installedJars()
		version = b.jars.version
	}
	if err != nil {
		return cluster.Target{}, err
	}
	if b.java, err = jdk.Find(ctx); err != nil {
		return cluster.Target{}, err
	}
	dir, err := home.Dir()
	if err != nil {
		return cluster.Target{}, err
	}
	return cluster.Target{
		Backend: "jvm", Product: "Apache Kafka", Version: version, Timers: b.options.Timers,
		Runtime: fmt.Sprintf("Java %s %s", b.java.Version, strings.Join(b.flags(), " ")), Settings: secret.Hide(b.settings), Topologies: b.options.Topology.First(),
		Disposable: true, CustomSettings: true, PeerProxy: true, Actions: slices.Concat(cluster.Actions, cluster.Alterations),
	}, home.RequireRoom(dir, neededRoom, "KAFKALAB_HOME")
}

// Prepare also fetches the jars, and makes their class archive.
func (b *Backend) Prepare(ctx context.Context) (cluster.Target, error) {
	target, err := b.Preview(ctx)
	if err == nil && b.options.KafkaHome == "" {
		b.jars, err = cachedJars(ctx, target.Version, b.options.Log)
	}
	if err == nil {
		b.archive, err = b.classArchive(ctx)
	}
	return target, err
}

func (b *Backend) flags() []string {
	if b.options.Optimised {
		return optimisedFlags
	}
	return cluster.JavaFlags
}

// Open boots a cluster.
func (b *Backend) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	plan := blueprint{nodes: layout.Topology.Nodes(), settings: maps.Clone(b.settings), flags: b.flags(), layout: layout}
	if layout.Topology == cluster.Single {
		maps.Copy(plan.settings, singleNode)
	}
	if custom := layout.Custom; custom != nil {
		maps.Copy(plan.settings, custom.Settings)
		plan.features, plan.tls = custom.Features, custom.TLS
		if custom.Optimised {
			plan.flags = optimisedFlags
		}
	}
	return b.boot(ctx, plan)
}
