// Package admin manages and inspects a cluster. It always uses franz-go, so
// that what the lab observes does not depend on the library under test.
package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// Client is safe for concurrent use.
type Client struct {
	kafka *kgo.Client
	kadm  *kadm.Client
}

// Connect makes a client. It sends nothing yet.
func Connect(connection driver.Connection) (*Client, error) {
	kafka, err := franz.NewClient(connection)
	if err != nil {
		return nil, err
	}
	return &Client{kafka: kafka, kadm: kadm.NewClient(kafka)}, nil
}

// Close ends the client's connections.
func (c *Client) Close() { c.kafka.Close() }

// metadata asks a broker, never a cache. With no topics it asks only for the brokers.
func metadata(ctx context.Context, from kmsg.Requestor, topics ...string) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would mean every topic.
	for _, name := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	response, err := request.RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != len(topics) {
		return nil, fmt.Errorf("asked about %d topics and heard of %d", len(topics), len(response.Topics))
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return nil, err
		}
	}
	return response, nil
}

// Brokers lists the ids of the brokers that are not fenced.
func (c *Client) Brokers(ctx context.Context) ([]int32, error) { return brokersFrom(ctx, c.kafka) }

func brokersFrom(ctx context.Context, from kmsg.Requestor) ([]int32, error) {
	response, err := metadata(ctx, from)
	if err != nil {
		return nil, err
	}
	var ids []int32
	for _, broker := range response.Brokers {
		ids = append(ids, broker.NodeID)
	}
	return ids, nil
}

// BrokerSettings is a broker's effective configuration, without its sensitive values.
func (c *Client) BrokerSettings(ctx context.Context, id int32) (map[string]string, error) {
	return settingsOf(c.kadm.DescribeBrokerConfigs(ctx, id))
}

func settingsOf(resources kadm.ResourceConfigs, err error) (map[string]string, error) {
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, resource := range resources {
		if resource.Err != nil {
			return nil, quote(resource.Err, resource.ErrMessage)
		}
		for _, config := range resource.Configs {
			if config.Value != nil && !config.Sensitive {
				settings[config.Key] = *config.Value
			}
		}
	}
	return settings, nil
}

// ActiveController asks the quorum. The controller id in Metadata is only a random broker.
func (c *Client) ActiveController(ctx context.Context) (int32, error) {
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{
		Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}},
	}}
	response, err := request.RequestWith(ctx, c.kafka)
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

// quote adds the broker's own message, which is often the only place with the reason.
func quote(err error, message string) error {
	if err == nil || message == "" {
		return err
	}
	return fmt.Errorf("%w The broker says: %q", err, message)
}
