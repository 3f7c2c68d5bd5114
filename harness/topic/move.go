package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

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

// MoveLeaders makes each partition's next replica its leader. No data moves.
func MoveLeaders(t *lab.T, topic *Topic) {
	var replicas [][]int32
	for _, p := range topic.describe(t) {
		next := slices.Index(p.Replicas, p.Leader) + 1
		replicas = append(replicas, slices.Concat(p.Replicas[next:], p.Replicas[:next]))
	}
	place(t, topic, replicas)
}

// Reassign moves each partition's first replica to a broker that has none. Where there is no such broker,
// it takes that replica away and gives it back, so that it is copied all the same.
func Reassign(t *lab.T, topic *Topic) {
	var without, with [][]int32
	placed, noSpareBroker := map[int32]int{}, false
	for _, p := range topic.describe(t) {
		moved := admin.Replaced(p.Replicas, p.Replicas[0], attempt.Env(t).BrokerIDs(), placed)
		if moved == nil {
			moved, noSpareBroker = slices.Concat(p.Replicas[1:], p.Replicas[:1]), true
		}
		without, with = append(without, p.Replicas[1:]), append(with, moved)
	}
	if noSpareBroker {
		place(t, topic, without)
	}
	place(t, topic, with)
}

// ReplicasOn counts the topic's partitions that have a replica on a broker.
func ReplicasOn(t *lab.T, topic *Topic, broker int32) int {
	return len(slices.DeleteFunc(topic.describe(t), func(p admin.Partition) bool { return !slices.Contains(p.Replicas, broker) }))
}

func place(t *lab.T, topic *Topic, replicas [][]int32) {
	if lack := attempt.Env(t).LacksAPIs(kmsg.AlterPartitionAssignments); lack != "" {
		t.Skip("%v", lack)
	}
	(*attempt.Attempt)(t).EndIfRehearsal()
	var err error
	t.Reach("a controller answers", func(ctx context.Context) error { // Another fault may have taken it.
		if err = topic.admin.Reassign(ctx, topic.name, replicas); driver.IsRefusal(err) {
			return nil
		}
		return err
	})
	if err != nil {
		t.Skip("the target refuses to move a partition: %v", err)
	}
	topic.skipUnlessMoved(t, replicas)
	t.Reach(fmt.Sprintf("every broker knows that %s is on %v", topic.label, replicas), func(ctx context.Context) error {
		unfenced, err := topic.admin.Brokers(ctx)
		if err != nil {
			return err
		}
		for _, id := range unfenced {
			if err := topic.confirmPlacement(ctx, id, replicas); err != nil {
				return err
			}
		}
		return topic.admin.TopicReady(ctx, topic.name, topic.partitions)
	})
}

// confirmPlacement asks one broker whether each partition is on its replicas, in sync, and led by the first.
// Where only the leader is wrong, it also asks for an election.
func (topic *Topic) confirmPlacement(ctx context.Context, broker int32, replicas [][]int32) error {
	partitions, err := topic.admin.PartitionsFrom(ctx, broker, topic.name)
	if err != nil {
		return err
	}
	if len(partitions) < len(replicas) {
		return fmt.Errorf("broker %d knows only %d partitions", broker, len(partitions))
	}
	var wrongLeader error
	for i, wanted := range replicas {
		p := partitions[i]
		if !slices.Equal(p.Replicas, wanted) || len(p.ISR) < len(wanted) && p.Leader >= 0 {
			return fmt.Errorf("broker %d has partition %d on %v, with the ISR %v", broker, i, p.Replicas, p.ISR)
		}
		if p.Leader != wanted[0] {
			wrongLeader = errors.Join(fmt.Errorf("broker %d has partition %d led by %d", broker, i, p.Leader), topic.admin.Elect(ctx, topic.name, p.Number, false))
		}
	}
	return wrongLeader
}

// moveShowsWithin is how long a finished move may take to get from the controller into the brokers' metadata.
const moveShowsWithin = 10 * time.Second

// skipUnlessMoved skips only if the target itself says that nothing is moving, and that nothing has moved.
// Any other trouble is left to the wait for the move's end.
func (topic *Topic) skipUnlessMoved(t *lab.T, replicas [][]int32) {
	ignored := await.Until(t.Context(), moveShowsWithin, func(ctx context.Context) error {
		moving, listErr := topic.admin.Moving(ctx, topic.name, len(replicas))
		partitions, describeErr := topic.admin.Partitions(ctx, topic.name)
		if answered := listErr == nil && describeErr == nil; answered && !moving {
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
