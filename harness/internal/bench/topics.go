package bench

import (
	"context"
	"slices"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// namedTopic is plain data, so that a worker can be told of it.
type namedTopic struct {
	Name, Label string
	// Groups has one for each subscription, if those commit.
	Groups []string
}

type topics []namedTopic

// uncompacted is a wish, as a cluster's default may be to compact.
var uncompacted = map[string]string{"cleanup.policy": "delete"}

func makeTopic(t *lab.T, spec topic.Spec) namedTopic {
	made := topic.Create(t, spec)
	return namedTopic{Name: made.Name(), Label: made.Label()}
}

func makeTopics(t *lab.T, w Workload) (made topics) {
	spec := topic.Spec{Partitions: w.Partitions, Replicas: w.Replicas, Config: w.TopicSettings}
	if w.Consumers > 0 {
		spec.Wishes = uncompacted
	}
	for range w.Topics {
		one := makeTopic(t, spec)
		for i := 0; w.Group != "" && i < w.Subscriptions; i++ {
			group, err := attempt.Env(t).Name(cleanup.Group, attempt.Env(t).Label("group"))
			t.Must(err)
			one.Groups = append(one.Groups, group)
		}
		made = append(made, one)
	}
	return made
}

func (list topics) names() (names []string) {
	for _, made := range list {
		names = append(names, made.Name)
	}
	return names
}

func (list topics) delete(t *lab.T) {
	for _, made := range list {
		t.Must(attempt.Env(t).DeleteTopic(t.Context(), made.Name))
	}
}

// compressionRatio is the measure of a record batch's bytes before compression, over those after.
const compressionRatio = "compression_ratio"

// measureCompression weighs one fetch from the middle of a few partitions, which is the same for every engine. It measures nothing if it cannot read.
func (list topics) measureCompression(t *lab.T) {
	const mostPartitions = 4
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	cluster := attempt.Env(t).Admin
	partitions, _ := cluster.Partitions(ctx, list[0].Name)
	ends, _ := cluster.ListedHighWatermarks(ctx, list[0].Name)
	partitions = slices.DeleteFunc(partitions, func(p admin.Partition) bool { return ends[list[0].Name][p.Number] == 0 })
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
