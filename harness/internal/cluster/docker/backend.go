// Package docker runs the apache/kafka image. testcontainers-go creates and
// reaps the containers, and Docker's own client does the faults; the two share
// only container ids.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker/docker/client"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/cluster"
)

// Options is what the user chose.
type Options struct {
	// Version is empty for the default, or for whatever Image has.
	Version string
	// Image is empty for Apache's image of that version.
	Image  string
	Timers cluster.Timers
	// Topology is the default one; empty means combined.
	Topology  cluster.Topology
	Overrides map[string]string
	// Log is told of slow one-off work.
	Log func(string)
}

// Backend boots clusters.
type Backend struct {
	options Options
	engine  *client.Client
	image   string
	// variables are the settings, as the image reads them.
	variables map[string]string
}

// New returns a backend. Nothing is checked before Prepare.
func New(options Options) *Backend { return &Backend{options: options} }

// Preview checks the settings and the version, and finds the engine.
func (b *Backend) Preview(ctx context.Context) (cluster.Target, error) {
	settings, err := cluster.Settings(b.options.Timers, b.options.Overrides)
	if err != nil {
		return cluster.Target{}, err
	}
	if b.variables, err = asVariables(settings); err != nil {
		return cluster.Target{}, err
	}
	version := cmp.Or(b.options.Version, cluster.DefaultVersion)
	if err := cluster.CheckVersion(version); err != nil {
		return cluster.Target{}, err
	}
	if b.engine, err = connect(ctx); err != nil {
		return cluster.Target{}, err
	}
	return cluster.Target{
		Backend: "docker", Product: "Apache Kafka", Version: version, Timers: b.options.Timers,
		Settings: secret.Hide(settings), Topologies: b.options.Topology.First(), Actions: cluster.Actions, Disposable: true,
	}, nil
}

// Prepare also pulls the image if it is not there, and looks inside.
func (b *Backend) Prepare(ctx context.Context) (cluster.Target, error) {
	target, err := b.Preview(ctx)
	if err != nil {
		return cluster.Target{}, err
	}
	b.image = cmp.Or(b.options.Image, "apache/kafka:"+target.Version)
	id, err := b.ensureImage(ctx)
	if err != nil {
		return cluster.Target{}, err
	}
	target.Runtime = fmt.Sprintf("%s (%.19s) %s", b.image, id, strings.Join(cluster.JavaFlags, " "))
	if reaperIsOff() {
		b.options.Log("testcontainers' reaper is off, so a kill -9 of the lab would leave its containers, which have the label " + label)
	}
	inside, err := b.lookInside(ctx)
	target.FreeBytes = freeBytesIn(inside)
	if b.options.Image != "" {
		// The jars decide, because a tag can say anything.
		if target.Version = cluster.VersionOfJars(string(inside)); target.Version == "" {
			err = errors.Join(fmt.Errorf("found no Kafka in %s of %s; --image takes apache/kafka, or an image built from it", libs, b.image), err)
		} else {
			err = cluster.CheckInstalled("--image", target.Version, b.options.Version)
		}
	}
	return target, explainReaper(err)
}
