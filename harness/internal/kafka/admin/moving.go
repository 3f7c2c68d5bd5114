package admin

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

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
