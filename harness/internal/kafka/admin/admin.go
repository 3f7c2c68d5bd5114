// Package admin manages and inspects a cluster. It always uses franz-go, so
// that what the lab observes does not depend on the library under test.
package admin

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// Client is safe for concurrent use.
type Client struct {
	connection driver.Connection
	kafka      *kgo.Client
	kadm       *kadm.Client
	hangUps    *franz.HangUps
	// described is nil until Describe has been called.
	described atomic.Pointer[Description]
	// shown has, by topic, the number of partitions that ShowOnly left.
	shown sync.Map

	ordinaryMu sync.Mutex
	// ordinary is nil until it is needed.
	ordinary *kgo.Client
}

// Connect makes a client. It sends nothing yet.
func Connect(connection driver.Connection) (*Client, error) {
	hangUps := new(franz.HangUps)
	kafka, err := franz.NewClient(connection, kgo.WithHooks(hangUps))
	if err != nil {
		return nil, err
	}
	return &Client{connection: connection, kafka: kafka, kadm: kadm.NewClient(kafka), hangUps: hangUps}, nil
}

// Close ends the client's connections.
func (c *Client) Close() {
	c.kafka.Close()
	c.ordinaryMu.Lock()
	defer c.ordinaryMu.Unlock()
	if c.ordinary != nil {
		c.ordinary.Close()
	}
}

// Seed makes the client start over from these addresses, whenever it has lost the brokers that it knew.
func (c *Client) Seed(addresses []string) error { return c.kafka.UpdateSeedBrokers(addresses...) }

// brokerList asks a broker, never a cache. Some answer its empty list of topics with all of them.
func brokerList(ctx context.Context, from kmsg.Requestor) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would mean every topic.
	return request.RequestWith(ctx, from)
}

// Brokers lists the ids of the brokers that are not fenced.
func (c *Client) Brokers(ctx context.Context) ([]int32, error) { return brokersFrom(ctx, c.cluster()) }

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

// BrokerSettings is a broker's effective configuration, without its sensitive values.
func (c *Client) BrokerSettings(ctx context.Context, id int32) (map[string]string, error) {
	return settingsOf(ask(c, kmsg.DescribeConfigs, func() (kadm.ResourceConfigs, error) {
		return c.kadm.DescribeBrokerConfigs(ctx, id)
	}))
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
