package bench

import (
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// namedTopic is plain data, so that a worker can be told of it.
type namedTopic struct{ Name, Label string }

type topics []namedTopic

// uncompacted is a wish, as a cluster's default may be to compact.
var uncompacted = map[string]string{"cleanup.policy": "delete"}

func makeTopic(t *lab.T, spec topic.Spec) namedTopic {
	made := topic.Create(t, spec)
	return namedTopic{made.Name(), made.Label()}
}

func makeTopics(t *lab.T, w Workload) (made topics) {
	spec := topic.Spec{Partitions: w.Partitions, Replicas: w.Replicas, Config: w.TopicSettings}
	if w.Consumers > 0 {
		spec.Wishes = uncompacted
	}
	for range w.Topics {
		made = append(made, makeTopic(t, spec))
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
