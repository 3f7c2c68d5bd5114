// Package topic has the steps that make, inspect and read topics.
package topic

import (
	"context"
	"errors"
	"sync/atomic"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// Spec describes a topic.
type Spec struct {
	Partitions int
	// Replicas of zero means three, or else what the target allows.
	Replicas int
	// Config holds the topic settings that the experiment needs, by their Kafka
	// names. If the target refuses or ignores one, the attempt is skipped.
	Config map[string]string
	// Wishes holds settings that the experiment can do without.
	Wishes map[string]string
}

// Topic is a topic that the attempt made, and that is deleted when it ends.
type Topic struct {
	name, label string
	partitions  int
	admin       *admin.Client
	lastID      atomic.Int64
}

// Create makes a topic, waits until every broker can serve it, and reads its settings back.
func Create(t *lab.T, spec Spec) *Topic {
	r, plan := attempt.Env(t), env.TopicPlan(spec)
	label := r.Label("topic")
	name, err := r.Name(cleanup.Topic, label)
	t.Must(err)
	topic := &Topic{name: name, label: label, admin: r.Admin}

	// If this is cut short, the run's last sweep finds the topic through the manifest.
	release, err := r.MakeTopic(t.Context(), name, plan, (*attempt.Attempt)(t).Break)
	r.Refused.Store(errors.Is(err, env.ErrRefused))
	t.Must(err)
	t.Cleanup(func(ctx context.Context) error { release(); return r.DeleteTopic(ctx, name) })
	r.Topics.Add(1)
	topic.awaitPartitions(t, spec.Partitions)

	settings, err := r.ReadBack(t.Context(), name, plan)
	t.Must(err)
	t.Record(history.Event{Type: history.Settings, Actor: label, Settings: settings})
	return topic
}

// Grow adds partitions; it needs lab.Needs.Growth. A producer that already runs
// notices only minutes later, so start a new one.
func Grow(t *lab.T, topic *Topic, partitions int) {
	err := topic.admin.GrowTopic(t.Context(), topic.name, partitions)
	if driver.IsRefusal(err) {
		attempt.Env(t).Refused.Store(true)
		t.Skip("the target refuses to add partitions: %v", err)
	}
	t.Must(err)
	topic.awaitPartitions(t, partitions)
}

// Leaders is the broker that leads each partition now, or -1.
func Leaders(t *lab.T, topic *Topic) (leaders []int32) {
	for _, p := range topic.describe(t) {
		leaders = append(leaders, p.Leader)
	}
	return leaders
}

func (topic *Topic) awaitPartitions(t *lab.T, partitions int) {
	t.Reach("every broker serves "+topic.label, func(ctx context.Context) error {
		return topic.admin.TopicReady(ctx, topic.name, partitions)
	})
	attempt.Env(t).Partitions.Add(int64(partitions - topic.partitions))
	topic.partitions = partitions
	t.Record(history.Event{Type: history.Topic, Topic: topic.label, Count: int64(partitions)})
}

// Name is the topic's name on the cluster.
func (topic *Topic) Name() string { return topic.name }

// Label is its name in the history, which is the same in every run.
func (topic *Topic) Label() string { return topic.label }

// Partitions is how many it has.
func (topic *Topic) Partitions() int { return topic.partitions }

// NextID numbers the topic's next record, from zero.
func (topic *Topic) NextID() int64 { return topic.lastID.Add(1) - 1 }

func (topic *Topic) describe(t *lab.T) (partitions []admin.Partition) {
	t.Reach(topic.label+" is described", func(ctx context.Context) (err error) {
		partitions, err = topic.admin.Partitions(ctx, topic.name)
		return err
	})
	return partitions
}
