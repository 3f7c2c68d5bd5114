package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// topicSet is the topics that share their producers and consumers: one, unless a run has very many.
// It is plain data, so that a worker can be told of it.
type topicSet struct {
	Names, Labels []string
	// Groups has one for each subscription, if those commit.
	Groups []string
}

type topics []topicSet

// uncompacted is a wish, as a cluster's default may be to compact.
var uncompacted = map[string]string{"cleanup.policy": "delete"}

func makeTopics(t *lab.T, w Workload) (sets topics) {
	spec := topic.Spec{Partitions: w.Partitions, Replicas: w.Replicas, Config: w.TopicSettings}
	if w.Consumers > 0 {
		spec.Wishes = uncompacted
	}
	if each := w.topicsEach(); each > 1 {
		noteCaveat(t, fmt.Sprintf("With clients of their own, %d topics would be too many, so each producer and consumer served up to %d of them.", w.Topics, each))
	}
	for made := range slices.Chunk(createMany(t, spec, w.Topics), w.topicsEach()) {
		var set topicSet
		for _, one := range made {
			set.Names, set.Labels = append(set.Names, one.Name()), append(set.Labels, one.Label())
		}
		for i := 0; w.Group != "" && i < w.Subscriptions; i++ {
			group, err := attempt.Env(t).Name(cleanup.Group, attempt.Env(t).Label("group"))
			t.Must(err)
			set.Groups = append(set.Groups, group)
		}
		sets = append(sets, set)
	}
	return sets
}

// createMany makes the first topic alone, which meets whatever the target refuses, and the rest side by side.
func createMany(t *lab.T, spec topic.Spec, count int) []*topic.Topic {
	const sideBySide = 64
	made := make([]*topic.Topic, count)
	made[0] = topic.Create(t, spec)
	(*attempt.Attempt)(t).Together(min(count-1, sideBySide), func(lane int) {
		for i := 1 + lane; i < count; i += sideBySide {
			made[i] = topic.Create(t, spec)
		}
	})
	return made
}

func (list topics) names() (names []string) {
	for _, set := range list {
		names = append(names, set.Names...)
	}
	return names
}

func (list topics) delete(t *lab.T) {
	for _, name := range list.names() {
		t.Must(attempt.Env(t).DeleteTopic(t.Context(), name))
	}
}

// compressionRatio is the measure of a record batch's bytes before compression, over those after.
const compressionRatio = "compression_ratio"

// measureCompression weighs one fetch from the middle of a few partitions, which is the same for every engine. It measures nothing if it cannot read.
func (list topics) measureCompression(t *lab.T) {
	const mostPartitions = 4
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	cluster, name := attempt.Env(t).Admin, list[0].Names[0]
	partitions, _ := cluster.Partitions(ctx, name)
	ends, _ := cluster.ListedHighWatermarks(ctx, name)
	partitions = slices.DeleteFunc(partitions, func(p admin.Partition) bool { return ends[name][p.Number] == 0 })
	var plain, stored int64
	for _, p := range partitions[:min(len(partitions), mostPartitions)] {
		if w, err := cluster.Readable(ctx, p); err == nil && w.Next < w.End {
			w.Next = (w.Next + w.End - 1) / 2
			_, _ = cluster.Advance(ctx, &w, func(driver.Record) {})
			plain, stored = plain+w.PlainBytes, stored+w.StoredBytes
		}
	}
	if stored > 0 {
		t.Measure(compressionRatio, float64(plain)/float64(stored))
	}
}
