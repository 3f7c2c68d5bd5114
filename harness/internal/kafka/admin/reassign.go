package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
)

// Reassign starts moving a topic's partitions, from the first on, each to its brokers.
func (c *Client) Reassign(ctx context.Context, topic string, replicas [][]int32) error {
	var request kadm.AlterPartitionAssignmentsReq
	for partition, brokers := range replicas {
		request.Assign(topic, int32(partition), brokers)
	}
	responses, err := ask(c, kmsg.AlterPartitionAssignments, func() (kadm.AlterPartitionAssignmentsResponses, error) {
		return c.kadm.AlterPartitionAssignments(ctx, request)
	})
	return errors.Join(err, responses.Error())
}

// Moving says whether the controller is still reassigning one of a topic's partitions.
func (c *Client) Moving(ctx context.Context, topic string, partitions int) (bool, error) {
	var asked kadm.TopicsSet
	for partition := range int32(partitions) {
		asked.Add(topic, partition)
	}
	moving, err := ask(c, kmsg.ListPartitionReassignments, func() (kadm.ListPartitionReassignmentsResponses, error) {
		return c.kadm.ListPartitionReassignments(ctx, asked)
	})
	return len(moving[topic]) > 0, err
}

// Replaced is a partition's replicas with one of them swapped for the broker that has the fewest so far, which it counts in placed.
// It is nil if every broker has a replica already.
func Replaced(replicas []int32, leaving int32, brokers []int32, placed map[int32]int) []int32 {
	spare := slices.DeleteFunc(slices.Clone(brokers), func(id int32) bool { return slices.Contains(replicas, id) })
	if len(spare) == 0 {
		return nil
	}
	chosen := slices.MinFunc(spare, func(a, b int32) int { return placed[a] - placed[b] })
	placed[chosen]++
	return append(slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool { return id == leaving }), chosen)
}

// Drain moves every replica of every topic off a broker. It is not for someone else's cluster.
func (c *Client) Drain(ctx context.Context, broker int32, staying []int32, patience time.Duration) (moved int, _ error) {
	var noRoom error
	asked, placed := map[string]bool{}, map[int32]int{}
	err := await.Until(ctx, patience, func(ctx context.Context) error {
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.cluster())
		if err != nil {
			return err
		}
		var request kadm.AlterPartitionAssignmentsReq
		var held, fresh []string
		for _, topic := range metadata.Topics {
			for _, p := range topic.Partitions {
				name := fmt.Sprint(orEmpty(topic.Topic), "-", p.Partition)
				if !slices.Contains(p.Replicas, broker) {
					continue
				}
				held = append(held, name)
				if asked[name] {
					continue
				}
				replicas := Replaced(p.Replicas, broker, staying, placed)
				if replicas == nil {
					noRoom = fmt.Errorf("the other brokers all have a replica of %s already; add a broker first", name)
					return nil
				}
				request.Assign(orEmpty(topic.Topic), p.Partition, replicas)
				fresh = append(fresh, name)
			}
		}
		if fresh != nil {
			responses, err := c.kadm.AlterPartitionAssignments(ctx, request)
			if err = errors.Join(err, responses.Error()); err != nil {
				return err // A broker that was just added may not have registered yet.
			}
		}
		for _, name := range fresh {
			asked[name] = true
		}
		if held != nil {
			return fmt.Errorf("broker %d still has %d replicas, such as one of %s", broker, len(held), held[0])
		}
		return nil
	})
	return len(asked), errors.Join(noRoom, err)
}
