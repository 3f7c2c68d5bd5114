package jvm

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
)

// release is a prepared backend like this one, for a version. An empty one is this backend's own.
func (b *Backend) release(ctx context.Context, version string) (*Backend, error) {
	if version == "" || version == b.jars.version {
		return b, nil
	}
	options := b.options
	options.Version, options.KafkaHome = version, ""
	prepare, _ := b.others.LoadOrStore(version, sync.OnceValues(func() (*Backend, error) {
		other := New(options)
		_, err := other.Prepare(ctx)
		return other, err
	}))
	other, err := prepare.(func() (*Backend, error))()
	if err != nil {
		b.others.Delete(version)
	}
	return other, err
}

// Alter also carries out the orders about versions.
func (c *Cluster) Alter(ctx context.Context, order cluster.Order) (cluster.Outcome, error) {
	outcome := cluster.Outcome{Node: order.Node}
	var err error
	switch order.Action {
	case cluster.Fetch:
		_, err = c.backend.release(ctx, order.Version)
	case cluster.Upgrade:
		outcome.Text, err = "now runs "+order.Version, c.upgrade(ctx, order)
	case cluster.Finalize:
		outcome.Features, err = c.finalize(ctx)
	default:
		return c.Cluster.Alter(ctx, order)
	}
	return outcome, err
}

func (c *Cluster) upgrade(ctx context.Context, order cluster.Order) error {
	release, err := c.backend.release(ctx, order.Version)
	if err != nil {
		return err
	}
	c.version.Store(&order.Version)
	return c.Replace(ctx, order.Node, func(n *local.Node) { c.runOn(release, n) })
}

// finalize runs Kafka's own kafka-features, which knows the level of each feature in its release.
func (c *Cluster) finalize(ctx context.Context) (levels map[string]string, _ error) {
	release, err := c.backend.release(ctx, *c.version.Load())
	if err != nil {
		return nil, err
	}
	// The tool would raise what it can, and leave the rest.
	nodes, _ := c.Nodes(ctx)
	for _, n := range nodes {
		if n.Version != release.jars.version {
			return nil, fmt.Errorf("%w: node %d runs %s and not %s; upgrade every node first", cluster.ErrMissed, n.ID, n.Version, release.jars.version)
		}
	}
	minor := strings.Join(strings.SplitN(release.jars.version, ".", 3)[:2], ".")
	const votersKnownWithin = 30 * time.Second
	var output string
	// A controller that has just restarted tells the quorum's leader what it supports only after a while. No API shows
	// when it has, but for this refusal, which changes nothing.
	_ = await.Until(ctx, votersKnownWithin, func(context.Context) error {
		output, err = c.RunTool(ctx, func(dir string) local.Command {
			return release.command(dir, cluster.JavaFlags, "org.apache.kafka.tools.FeatureCommand",
				"--bootstrap-server", strings.Join(c.Connection().Bootstrap, ","), "upgrade", "--release-version", minor)
		})
		if strings.Contains(output, "not all of the voters support it") {
			return err
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: Kafka does not finalize %s. The end of what it says:%s", cluster.ErrMissed, minor, cluster.EndOfLog([]byte(output)))
	}
	levels = map[string]string{}
	for _, found := range raised.FindAllStringSubmatch(output, -1) {
		levels[found[1]] = found[2]
	}
	return levels, err
}

// raised matches what kafka-features prints for each feature that it has raised.
var raised = regexp.MustCompile(`(?m)^(\S+) was upgraded to ([1-9]\d*)\.`)
