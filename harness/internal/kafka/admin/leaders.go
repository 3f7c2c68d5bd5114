package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Elect asks for a leader of a partition: its first replica or, if unclean, any that is alive.
func (c *Client) Elect(ctx context.Context, topic string, partition int32, unclean bool) error {
	how := kadm.ElectPreferredReplica
	if unclean {
		how = kadm.ElectLiveReplica
	}
	results, err := ask(c, kmsg.ElectLeaders, func() (kadm.ElectLeadersResults, error) {
		return c.kadm.ElectLeaders(ctx, how, kadm.TopicsSet{topic: {partition: {}}})
	})
	return errors.Join(err, quote(results[topic][partition].Err, results[topic][partition].ErrMessage))
}

// Eligible is the eligible leader replicas (KIP-966) of a topic's first partition, as one broker sees them.
func (c *Client) Eligible(ctx context.Context, broker int32, topic string) ([]int32, error) {
	request := kmsg.NewPtrDescribeTopicPartitionsRequest()
	request.Topics, request.ResponsePartitionLimit = []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}, 1
	response, err := request.RequestWith(ctx, c.broker(broker))
	if err != nil {
		return nil, err
	}
	for _, described := range response.Topics {
		for _, partition := range described.Partitions {
			return slices.Sorted(slices.Values(partition.EligibleLeaderReplicas)), nil
		}
		err = kerr.ErrorForCode(described.ErrorCode)
	}
	return nil, errors.Join(errors.New("the broker described no partition"), err)
}
