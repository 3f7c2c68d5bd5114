// Package env is the environment of one attempt: its cluster, its client library
// and its names. It travels in the attempt's context, so that the steps can
// reach it without lab.T exporting any of it.
package env

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/cleanup"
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
	Seed   int64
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
	Boot func(ctx context.Context, layout cluster.Layout, broke func(error)) (opened *OpenCluster, release func(), err error)
	*Usage
}

// Usage is what an attempt has made, on any of its clusters.
type Usage struct {
	// Topics, Partitions and Bytes count what the attempt has written.
	Topics, Partitions, Bytes atomic.Int64
	// Refused is set when the target would not create a topic, which may have
	// been for want of room beside other attempts' topics.
	Refused atomic.Bool

	mu     sync.Mutex
	labels map[string]int
}

// On is the same environment on another cluster.
func (r *Env) On(opened *OpenCluster) *Env {
	there := *r
	there.OpenCluster = opened
	return &there
}

type key struct{}

// With puts a env in a context.
func With(ctx context.Context, r *Env) context.Context { return context.WithValue(ctx, key{}, r) }

// Of takes it out again.
func Of(ctx context.Context) *Env { return ctx.Value(key{}).(*Env) }

// Label gives the short name of the attempt's next topic, group or producer: "topic-1".
func (r *Usage) Label(kind string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.labels == nil {
		r.labels = map[string]int{}
	}
	r.labels[kind]++
	return fmt.Sprintf("%s-%d", kind, r.labels[kind])
}

// Name turns a label into a name on the cluster, which is in the manifest.
func (r *Env) Name(kind cleanup.Kind, label string) (string, error) {
	return r.Claim(kind, fmt.Sprintf("%d-%s", r.Number, label))
}

// TransactionalID turns a label into an id that no other attempt has, unless it
// is empty. It is not in the manifest: Kafka cannot delete one, and expires it by itself.
func (r *Env) TransactionalID(label string) string {
	if label == "" {
		return ""
	}
	return r.qualified(fmt.Sprintf("%d-%s", r.Number, label))
}
