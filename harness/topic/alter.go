package topic

import (
	"context"
	"errors"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// AskForPartitions asks for a partition count that may be refused, and records
// the answer as the request "create-partitions".
func AskForPartitions(t *lab.T, topic *Topic, partitions int) {
	err := topic.admin.GrowTopic(t.Context(), topic.name, partitions)
	recordAnswer(t, topic, "create-partitions", err)
	if err == nil {
		topic.awaitPartitions(t, partitions)
	}
}

// ElectUncleanly makes any live replica the leader of an offline partition, as
// an operator would, and records the answer as the request "elect-leaders".
func ElectUncleanly(t *lab.T, topic *Topic) {
	recordAnswer(t, topic, "elect-leaders", topic.admin.Elect(t.Context(), topic.name, 0, true))
}

func recordAnswer(t *lab.T, topic *Topic, request string, err error) {
	e := history.Event{Type: history.Request, Name: request, Topic: topic.label, Code: driver.ErrorCode(err)}
	if err != nil {
		e.Error = err.Error()
	}
	if e.Code == 0 {
		t.Must(err) // No broker answered.
	}
	t.Record(e)
}

// Set changes one of a topic's settings. If the target refuses or ignores it, the attempt is skipped.
func Set(t *lab.T, topic *Topic, key, value string) {
	err := topic.admin.SetTopicSetting(t.Context(), topic.name, key, value)
	if driver.IsRefusal(err) {
		t.Skip("the target refuses %s=%s: %v", key, value, err)
	}
	t.Must(err)
	t.Reach(topic.label+" has its new "+key, func(ctx context.Context) error {
		settings, err := topic.admin.TopicSettings(ctx, topic.name)
		if difference := env.Ignored(key, value, settings); err == nil && difference != "" {
			return errors.New(difference)
		}
		return err
	})
	t.Record(history.Event{Type: history.Settings, Actor: topic.label, Settings: map[string]string{key: value}})
}
