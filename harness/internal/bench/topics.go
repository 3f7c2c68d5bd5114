package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster/cleanup"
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

// partitionsInARequest keeps a request, with its topics' settings, below the 10,000 records that a controller writes for one.
const partitionsInARequest = 250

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
	all := createMany(t, spec, w.Topics)
	for nth := range w.topicSets() {
		first, count := portion(w.Topics, nth, w.topicSets())
		set := topicSet{Names: all.Names[first:][:count], Labels: all.Labels[first:][:count]}
		for i := 0; w.Group != "" && i < w.Subscriptions; i++ {
			group, err := attempt.Env(t).Name(cleanup.Group, attempt.Env(t).Label("group"))
			t.Must(err)
			set.Groups = append(set.Groups, group)
		}
		sets = append(sets, set)
	}
	return sets
}

// createMany makes the first topics one by one, with all checks, and so meets whatever the target refuses or ignores.
// The rest go in bulk: Kafka's work for each request grows with the topics that it already has.
func createMany(t *lab.T, spec topic.Spec, count int) (made topicSet) {
	const oneByOne = 20
	r := attempt.Env(t)
	for len(made.Names) < min(count, oneByOne) || len(made.Names) < count && r.LacksAPIs(kmsg.CreateTopics) != "" {
		one := topic.Create(t, spec)
		made.Names, made.Labels = append(made.Names, one.Name()), append(made.Labels, one.Label())
	}
	first, plan := len(made.Names), env.TopicPlan(spec)
	if first == count {
		return made
	}
	settings, err := r.ReadBack(t.Context(), made.Names[0], plan)
	t.Must(err)
	for len(made.Names) < count {
		label := r.Label("topic")
		name, err := r.Name(cleanup.Topic, label)
		t.Must(err)
		made.Names, made.Labels = append(made.Names, name), append(made.Labels, label)
	}
	for names := range slices.Chunk(made.Names[first:], max(partitionsInARequest/spec.Partitions, 1)) {
		t.Cleanup(func(ctx context.Context) error { return r.DeleteTopic(ctx, names...) })
		t.Must(r.CreateTopics(t.Context(), names, plan))
		r.Topics.Add(int64(len(names)))
		r.Partitions.Add(int64(len(names) * spec.Partitions))
		t.Reach("the leaders serve the new topics", func(ctx context.Context) error {
			ends, err := r.Admin.ListedHighWatermarks(ctx, names...)
			if err == nil && slices.ContainsFunc(names, func(name string) bool { return len(ends[name]) != spec.Partitions }) {
				err = errors.New("some of their partitions are not listed")
			}
			return err
		})
		t.Must(madeAlike(t.Context(), r, plan, settings, names[len(names)-1]))
	}
	return made
}

// madeAlike fails if a target has run into a quota, and so took a later topic only with fewer replicas or settings.
func madeAlike(ctx context.Context, r *env.Env, plan env.TopicPlan, had map[string]string, later string) error {
	has, err := r.ReadBack(ctx, later, plan)
	if err == nil && !maps.Equal(had, has) {
		err = env.Lack(fmt.Sprintf("the target made the first topic with %v, and a later one only with %v; use fewer --topics", had, has))
	}
	return err
}

func (list topics) names() (names []string) {
	for _, set := range list {
		names = append(names, set.Names...)
	}
	return names
}

func (list topics) delete(t *lab.T) {
	for names := range slices.Chunk(list.names(), partitionsInARequest) {
		t.Must(attempt.Env(t).DeleteTopic(t.Context(), names...))
	}
}
