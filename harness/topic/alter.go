package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/admin"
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
	recordAnswer(t, topic, "elect-leaders", topic.admin.Elect(t.Context(), topic.name, true))
}

func recordAnswer(t *lab.T, topic *Topic, request string, err error) {
	e := history.Event{Type: history.Request, Name: request, Topic: topic.label, Code: admin.Code(err)}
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

// Place moves a topic's first partition to some brokers, and makes the first of them its leader.
func Place(t *lab.T, topic *Topic, replicas ...int32) { place(t, topic, [][]int32{replicas}) }

// Deal puts each partition on one broker alone, taking the brokers in turn. Kafka's own placement is only roughly even.
func Deal(t *lab.T, topic *Topic, brokers []int32) {
	var replicas [][]int32
	for partition := range topic.partitions {
		replicas = append(replicas, []int32{brokers[partition%len(brokers)]})
	}
	place(t, topic, replicas)
}

func place(t *lab.T, topic *Topic, replicas [][]int32) {
	if lack := attempt.Env(t).LacksAPIs(kmsg.AlterPartitionAssignments); lack != "" {
		t.Skip("%v", lack)
	}
	if attempt.Env(t).Rehearsal {
		(*attempt.Attempt)(t).EndRehearsal()
	}
	err := topic.admin.Reassign(t.Context(), topic.name, replicas)
	if driver.IsRefusal(err) {
		t.Skip("the target refuses to move a partition: %v", err)
	}
	t.Must(err)
	topic.skipUnlessMoved(t, replicas)
	t.Reach(fmt.Sprintf("every broker knows that %s is on %v", topic.label, replicas), func(ctx context.Context) error {
		for _, b := range attempt.Env(t).Brokers {
			partitions, err := topic.admin.PartitionsFrom(ctx, b.ID, topic.name)
			if err != nil {
				return err
			}
			for i, wanted := range replicas {
				p := partitions[i]
				if !slices.Equal(p.Replicas, wanted) || len(p.ISR) < len(wanted) {
					return fmt.Errorf("broker %d has partition %d on %v, with the ISR %v", b.ID, i, p.Replicas, p.ISR)
				}
				if p.Leader != wanted[0] {
					return errors.Join(fmt.Errorf("broker %d has partition %d led by %d", b.ID, i, p.Leader), topic.admin.Elect(ctx, topic.name, false))
				}
			}
		}
		return topic.admin.TopicReady(ctx, topic.name, topic.partitions)
	})
}

// moveShowsWithin is how long a finished move may take to get from the controller into the brokers' metadata.
const moveShowsWithin = 10 * time.Second

// skipUnlessMoved skips only if the target itself says that nothing is moving, and that nothing has moved.
// Any other trouble is left to the wait for the move's end.
func (topic *Topic) skipUnlessMoved(t *lab.T, replicas [][]int32) {
	ignored := await.Until(t.Context(), moveShowsWithin, func(ctx context.Context) error {
		moving, unlisted := topic.admin.Moving(ctx, topic.name, len(replicas))
		partitions, undescribed := topic.admin.Partitions(ctx, topic.name)
		if answered := unlisted == nil && undescribed == nil; answered && !moving {
			for i, p := range partitions[:min(len(partitions), len(replicas))] {
				if !slices.Equal(p.Replicas, replicas[i]) {
					return fmt.Errorf("partition %d is on %v and not %v, and no move is under way", i, p.Replicas, replicas[i])
				}
			}
		}
		return nil
	})
	(*attempt.Attempt)(t).AbortIfCancelled()
	if ignored != nil {
		t.Skip("the target accepts a move of a partition, and ignores it: after %v, %v", moveShowsWithin, ignored)
	}
}
