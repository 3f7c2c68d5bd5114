package env

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/diagnose"
)

const (
	surveyTimeout = 15 * time.Second
	sweepTimeout  = time.Minute
)

// Site is an open cluster, and what is known about it. Attempts may share one.
type Site struct {
	Target  cluster.Target
	Cluster cluster.Cluster
	Admin   *admin.Client
	admin.Description
	// Timers are the brokers' own, by their Kafka names. A target may not tell them all.
	Timers map[string]time.Duration
	// NoGroups says why the site cannot have consumer groups, if it cannot.
	NoGroups Lack
	// NoHealth says why the site's health cannot be seen, if it cannot. No broker may then be taken down.
	NoHealth Lack

	names Names
	// manifest is nil on a cluster that ends with the run.
	manifest *cleanup.Manifest
}

// Lack is something that an experiment needs and the target does not offer. It makes a skip.
type Lack string

func (l Lack) Error() string { return string(l) }

// Survey learns a cluster's brokers, APIs and limits, and warms its group
// coordinator. The site must be closed even if this fails.
func Survey(ctx context.Context, target cluster.Target, opened cluster.Cluster, names Names) (s *Site, err error) {
	s = &Site{Target: target, Cluster: opened, names: names}
	if s.Admin, err = admin.Connect(opened.Connection()); err != nil {
		return s, err
	}
	if err := s.describe(ctx); err != nil {
		return s, fmt.Errorf("asking the target what it is: %w", err)
	}
	if target.Attached {
		if err := diagnose.CheckAccess(ctx, opened.Connection(), names.Prefix); err != nil {
			return s, err
		}
	}
	if !target.Disposable {
		owner := cleanup.Owner{Run: names.Run, ClusterID: s.ID, Bootstrap: opened.Connection().Bootstrap}
		if s.manifest, err = cleanup.Create(owner); err != nil {
			return s, err
		}
	}
	return s, s.surveyGroups(ctx)
}

func (s *Site) describe(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	if s.Description, err = s.Admin.Describe(ctx); err != nil {
		return err
	}
	if len(s.Brokers) == 0 {
		return errors.New("it lists no brokers")
	}
	// A target that keeps its settings to itself only has fewer known timers.
	settings, _ := s.Admin.BrokerSettings(ctx, s.Brokers[0].ID)
	s.Timers = timersIn(settings)
	if err := s.Admin.CanSeeHealth(ctx); err != nil {
		s.NoHealth = Lack("it takes a broker down, so it must see that the other replicas are in sync, and " + err.Error())
	}
	return nil
}

// LacksAPIs is empty if the target advertises them all.
func (s *Site) LacksAPIs(keys ...kmsg.Key) Lack {
	if missing := s.Missing(keys...); len(missing) > 0 {
		return Lack("the target's ApiVersions does not list " + strings.Join(missing, ", "))
	}
	return ""
}

// LacksLinks is empty if a proxy can read the traffic of the site's clients.
func (s *Site) LacksLinks() Lack {
	if s.Cluster.Connection().TLS != nil {
		return "it puts a proxy between a client and the brokers, which cannot be done under TLS"
	}
	return ""
}

func (s *Site) qualified(name string) string { return s.names.Prefix + s.names.Run + "-" + name }

// Claim gives the full name for a new topic or group, once it is in the manifest.
func (s *Site) Claim(kind cleanup.Kind, name string) (string, error) {
	name = s.qualified(name)
	if s.manifest == nil {
		return name, nil
	}
	return name, s.manifest.Note(cleanup.Item{Kind: kind, Name: name})
}

// Healthy holds when every broker that the survey found is in working order.
func (s *Site) Healthy(ctx context.Context) error { return s.Admin.Healthy(ctx, s.Brokers) }

// AwaitHealth waits for Healthy.
func (s *Site) AwaitHealth(ctx context.Context) error {
	if err := await.Until(ctx, s.Patience(), s.Healthy); err != nil {
		return fmt.Errorf("the cluster stays unhealthy: %w", err)
	}
	return nil
}

// Close deletes what the run made on a cluster that lives on, and lets go of the cluster.
func (s *Site) Close() (err error) {
	if s.manifest != nil {
		err = s.sweep()
	}
	if s.Admin != nil {
		s.Admin.Close()
	}
	return errors.Join(err, s.Cluster.Close())
}

// sweep has a context of its own, because it must work after Ctrl-C.
func (s *Site) sweep() error {
	if s.isGone() {
		return s.manifest.Remove()
	}
	ctx, cancel := context.WithTimeout(context.Background(), sweepTimeout)
	defer cancel()
	return s.manifest.Sweep(ctx, s.Admin)
}

// isGone says whether the cluster has taken its data with it. Someone else's may always come back.
func (s *Site) isGone() bool {
	ctx, cancel := context.WithTimeout(context.Background(), surveyTimeout)
	defer cancel()
	return !s.Target.Attached && errors.Is(s.Cluster.Check(ctx), cluster.ErrGone)
}
