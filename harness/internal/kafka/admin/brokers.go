package admin

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// brokerList asks a broker, never a cache. Some answer its empty list of topics with all of them.
func brokerList(ctx context.Context, from kmsg.Requestor) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would mean every topic.
	return request.RequestWith(ctx, from)
}

// Brokers lists the ids of the brokers that are not fenced.
func (c *Client) Brokers(ctx context.Context) ([]int32, error) { return brokersFrom(ctx, c.cluster()) }

// BrokersFrom lists the brokers that are not fenced, as one of them sees it.
func (c *Client) BrokersFrom(ctx context.Context, broker int32) ([]int32, error) {
	return brokersFrom(ctx, c.broker(broker))
}

func brokersFrom(ctx context.Context, from kmsg.Requestor) ([]int32, error) {
	response, err := brokerList(ctx, from)
	if err != nil {
		return nil, err
	}
	var ids []int32
	for _, broker := range response.Brokers {
		ids = append(ids, broker.NodeID)
	}
	return ids, nil
}

// ActiveController asks the quorum, if there is one. The controller id in Metadata is then only a random broker.
func (c *Client) ActiveController(ctx context.Context) (int32, error) {
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{
		Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}},
	}}
	response, err := request.RequestWith(ctx, c.cluster())
	if _, noQuorum := errors.AsType[Lack](err); noQuorum {
		return c.controllerInMetadata(ctx)
	}
	if err != nil {
		return -1, err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			return partition.LeaderID, kerr.ErrorForCode(partition.ErrorCode)
		}
	}
	return -1, errors.Join(errors.New("the quorum has no leader"), kerr.ErrorForCode(response.ErrorCode))
}

func (c *Client) controllerInMetadata(ctx context.Context) (int32, error) {
	response, err := brokerList(ctx, c.cluster())
	if err != nil {
		return -1, err
	}
	if response.ControllerID < 0 {
		return -1, errors.New("no broker is the controller")
	}
	return response.ControllerID, nil
}

// Unregister makes the controller forget a broker that has stopped. A cluster without that request has nothing to forget.
func (c *Client) Unregister(ctx context.Context, broker int32) error {
	if d, err := c.Describe(ctx); err != nil || d.Missing(kmsg.UnregisterBroker) != nil {
		return err
	}
	response, err := (&kmsg.UnregisterBrokerRequest{BrokerID: broker}).RequestWith(ctx, c.cluster())
	if err != nil || response.ErrorCode == kerr.BrokerIDNotRegistered.Code {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}
