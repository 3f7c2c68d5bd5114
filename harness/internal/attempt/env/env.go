// Package env is what the steps of one attempt work with: its cluster, its client library and its names.
package env

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// Env is one attempt's environment.
type Env struct {
	*OpenCluster
	// Experiment is its name, by which workers find their handlers.
	Experiment string
	// Library is the one under test; nil if the experiment uses both.
	Library   driver.Library
	Libraries map[string]driver.Library
	// Workers holds the consumer processes.
	Workers *process.Family
	// Faults are the actions that the experiment declared.
	Faults []cluster.Action
	// Quiet means that the experiment measures speed.
	Quiet bool
	// Turn is nil unless the experiment takes turns.
	Turn *Turn
	Seed int64
	// Number is unique among the run's attempts.
	Number int
	Budget *Budget
	// Note shows the user a line at once.
	Note func(string)
	// Rehearsal ends the attempt before its first record, worker or move of a
	// partition, by when it has met all that could make it skip.
	Rehearsal bool

	// Boot opens a cluster for this attempt alone, and tells broke if it stops
	// working. The caller calls release, even after an error.
	Boot func(ctx context.Context, layout cluster.Layout, broke func(error)) (booted *OpenCluster, release func(), err error)
	*Usage

	// detour is nil while clients go straight to the cluster.
	detour *driver.Connection
	// given is nil while clients have the lab's settings.
	given driver.Settings
	// missAt is zero unless faults may miss.
	missAt time.Time
}

// Usage is what an attempt has made, on any of its clusters.
type Usage struct {
	// Topics, Partitions and Bytes count what the attempt has written.
	Topics, Partitions, Bytes atomic.Int64
	// Refused is set when the target would not create a topic, which may have
	// been for want of room beside other attempts' topics.
	Refused atomic.Bool
	// Hopeless is set when a wait ran out on clients that kept failing, though no fault struck them. Another try would end alike.
	Hopeless atomic.Bool
	Written  Written

	mu     sync.Mutex
	labels map[string]int
	// hiding is nil unless a proxy hides partitions from the attempt's clients.
	hiding *driver.Connection
}

// Traits is what the library under test declares, and none if the experiment uses both.
func (e *Env) Traits() []client.Trait {
	if e.Library == nil {
		return nil
	}
	return e.Library.Traits()
}

// LacksTrait is empty if the library under test has a trait, and if the experiment uses both linked ones.
func (e *Env) LacksTrait(trait client.Trait, what string) Lack {
	if e.Library == nil || slices.Contains(e.Traits(), trait) {
		return ""
	}
	return Lack(e.Library.Name() + " has no " + what)
}

// WithGiven is the same environment, whose clients have a user's own settings.
func (e *Env) WithGiven(settings driver.Settings) *Env {
	changed := *e
	changed.given = settings.With(nil)
	return &changed
}

// MissingAt is the same environment for faults that may strike nothing, as random ones do. Its waits end by then.
func (e *Env) MissingAt(deadline time.Time) *Env {
	changed := *e
	changed.missAt = deadline
	return &changed
}

// MayMiss says whether this environment came from MissingAt.
func (e *Env) MayMiss() bool { return !e.missAt.IsZero() }

// Patience is how long any one wait may take.
func (e *Env) Patience() time.Duration {
	if e.MayMiss() {
		return max(time.Until(e.missAt), 500*time.Millisecond)
	}
	return e.OpenCluster.Patience()
}

// On is the same environment on another cluster.
func (e *Env) On(other *OpenCluster) *Env {
	there := *e
	there.OpenCluster, there.detour = other, nil
	return &there
}

// Through is the same environment, whose clients go by another way, such as a proxy.
func (e *Env) Through(connection driver.Connection) *Env {
	diverted := *e
	diverted.detour = &connection
	return &diverted
}

// Route is how the clients under test reach the cluster. The lab's own always go straight there.
func (e *Env) Route() driver.Connection {
	var route driver.Connection
	if e.detour != nil {
		route = *e.detour // A benchmark's worker has nothing else.
	} else {
		route = e.Connection()
	}
	route.Given = e.given
	return route
}

// Disturbed says whether the attempt may break the brokers, or these clients' way to them.
func (e *Env) Disturbed() bool { return len(e.Faults) > 0 || e.detour != nil }
