package env

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/diagnose"
	"kafkalab/harness/internal/kafka/driver"
)

const (
	inspectTimeout = 40 * time.Second
	sweepTimeout   = time.Minute
)

// OpenCluster is an open cluster, and what is known about it. Attempts may share one.
type OpenCluster struct {
	Target  cluster.Target
	Cluster cluster.Cluster
	Admin   *admin.Client
	admin.Description
	// Timers are the brokers' own, by their Kafka names. A target may not tell them all.
	Timers map[string]time.Duration
	// NoGroups says why the cluster cannot have consumer groups, if it cannot.
	NoGroups Lack
	// NoHealth says why the cluster's health cannot be seen, if it cannot. No broker may then be taken down.
	NoHealth Lack

	learned
	// killed has when each broker was last killed, by its id.
	killed sync.Map
	// joined has true for each broker that a fault added, and false for each that one removed.
	joined   sync.Map
	versions versions
	names    Names
	// manifest is nil on a cluster that ends with the run.
	manifest *cleanup.Manifest
}

// Lack is something that an experiment needs and the target does not offer. It makes a skip.
type Lack = admin.Lack

// Inspect learns a cluster's brokers, APIs and limits, and warms its group
// coordinator. The cluster must be closed even if this fails.
func Inspect(ctx context.Context, target cluster.Target, opened cluster.Cluster, names Names) (c *OpenCluster, err error) {
	c = &OpenCluster{Target: target, Cluster: opened, names: names}
	if c.Admin, err = admin.Connect(opened.Connection()); err != nil {
		return c, err
	}
	if err := c.describe(ctx); err != nil {
		return c, fmt.Errorf("asking the target what it is: %w", err)
	}
	if target.Attached {
		if err := c.checkAccess(ctx); err != nil {
			return c, err
		}
	}
	if !target.Disposable {
		owner := cleanup.Owner{Run: names.Run, ClusterID: c.ID, Bootstrap: opened.Connection().Bootstrap}
		if c.manifest, err = cleanup.Create(owner); err != nil {
			return c, err
		}
	}
	return c, c.inspectGroups(ctx)
}

// checkAccess only reads, so the lack of one operation, such as Create, shows later.
func (c *OpenCluster) checkAccess(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	return c.Denial(c.Admin.MaySee(ctx, c.qualified("access-check")))
}

func (c *OpenCluster) describe(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	if c.Description, err = c.Admin.Describe(ctx); err != nil {
		return err
	}
	if len(c.Brokers) == 0 {
		return errors.New("it lists no brokers")
	}
	if err := c.Admin.Seed(c.Connection().Bootstrap); err != nil {
		return err
	}
	// A target that keeps its settings to itself only has fewer known timers.
	settings, _ := c.Admin.BrokerSettings(ctx, c.Brokers[0].ID)
	c.Timers = timersIn(settings)
	c.dropUnusedTimers()
	maps.Copy(c.Timers, timersIn(c.Target.DeclaredTimers))
	if len(c.Target.Actions) == 0 {
		return nil
	}
	if err := c.Admin.CanSeeHealth(ctx); err != nil {
		c.NoHealth = Lack("it takes a broker down, so it must see that the other replicas are in sync, and " + err.Error())
	}
	return nil
}

// Connection is how a new client reaches the cluster: with a handshake that works, and
// with every broker as a seed, since the one that the user named may be the one that is down.
func (c *OpenCluster) Connection() driver.Connection {
	connection := c.Cluster.Connection()
	connection.Bootstrap = slices.Clone(connection.Bootstrap)
	for _, b := range c.Brokers {
		if !slices.Contains(connection.Bootstrap, b.Address) {
			connection.Bootstrap = append(connection.Bootstrap, b.Address)
		}
	}
	if c.Fallback != nil {
		connection.Handshake = &c.Fallback.Version
	}
	return connection
}

// Denial gives the ACLs to grant if err is a refusal to authorize a request, and is nil otherwise.
func (c *OpenCluster) Denial(err error) error {
	if failure, ok := errors.AsType[*diagnose.Failure](diagnose.Denied(err, c.names.Prefix)); ok {
		return failure
	}
	return nil
}

// Caveats is what the user should know of how the lab works around this target.
func (c *OpenCluster) Caveats() (caveats []string) {
	if c.Fallback != nil {
		caveats = append(caveats, c.Fallback.String())
	}
	if c.createsByUse() {
		caveats = append(caveats, "the target has no CreateTopics, so the lab uses topics that create themselves; "+
			"where one has more partitions than an experiment needs, a proxy hides the others from the clients")
	}
	if c.LacksAPIs(kmsg.DeleteTopics) != "" && !c.Target.Disposable {
		caveats = append(caveats, "the target has no DeleteTopics, so the topics named "+c.qualified("*")+" will stay on it")
	}
	return caveats
}

// LacksLinks is empty if a proxy can read the traffic of the cluster's clients.
func (c *OpenCluster) LacksLinks() Lack {
	if c.Cluster.Connection().TLS != nil {
		return "it puts a proxy between a client and the brokers, which cannot be done under TLS"
	}
	return ""
}

// Healthy holds when every broker is in working order.
func (c *OpenCluster) Healthy(ctx context.Context) error { return c.Admin.Healthy(ctx, c.BrokerIDs()) }

// AwaitHealth waits for Healthy.
func (c *OpenCluster) AwaitHealth(ctx context.Context) error {
	if err := await.Until(ctx, c.Patience(), c.Healthy); err != nil {
		return fmt.Errorf("the cluster stays unhealthy: %w", err)
	}
	return nil
}

// Close deletes what the run made on a cluster that lives on, and lets go of the cluster.
func (c *OpenCluster) Close() (err error) {
	if c.manifest != nil {
		err = c.sweep()
	}
	if c.Admin != nil {
		c.Admin.Close()
	}
	return errors.Join(err, c.Cluster.Close())
}

// sweep has a context of its own, because it must work after Ctrl-C.
func (c *OpenCluster) sweep() error {
	if c.isGone() {
		return c.manifest.Remove()
	}
	ctx, cancel := context.WithTimeout(context.Background(), sweepTimeout)
	defer cancel()
	return c.manifest.Sweep(ctx, c.Admin)
}

// isGone says whether the cluster has taken its data with it. Someone else's may always come back.
func (c *OpenCluster) isGone() bool {
	ctx, cancel := context.WithTimeout(context.Background(), inspectTimeout)
	defer cancel()
	return !c.Target.Attached && errors.Is(c.Cluster.Check(ctx), cluster.ErrGone)
}
