package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// CreateTopic makes a topic. TopicReady says when it can be used.
func (c *Client) CreateTopic(ctx context.Context, name string, partitions, replicas int, settings map[string]string) error {
	configs := map[string]*string{}
	for key, value := range settings {
		configs[key] = &value
	}
	responses, err := c.kadm.CreateTopics(ctx, int32(partitions), int16(replicas), configs, name)
	// The lab's names are unique, so this is the client repeating a request whose answer was lost.
	if err != nil || errors.Is(responses[name].Err, kerr.TopicAlreadyExists) {
		return err
	}
	return quote(responses[name].Err, responses[name].ErrMessage)
}

// GrowTopic asks for a partition count.
func (c *Client) GrowTopic(ctx context.Context, name string, partitions int) error {
	responses, err := c.kadm.UpdatePartitions(ctx, partitions, name)
	if err != nil {
		return err
	}
	return quote(responses[name].Err, responses[name].ErrMessage)
}

// DeleteTopic removes a topic, if it exists.
func (c *Client) DeleteTopic(ctx context.Context, name string) error {
	responses, err := c.kadm.DeleteTopics(ctx, name)
	if err == nil && !errors.Is(responses[name].Err, kerr.UnknownTopicOrPartition) {
		err = quote(responses[name].Err, responses[name].ErrMessage)
	}
	if err != nil {
		return fmt.Errorf("deleting topic %s: %w", name, err)
	}
	return nil
}

// TopicSettings is a topic's effective configuration.
func (c *Client) TopicSettings(ctx context.Context, name string) (map[string]string, error) {
	return settingsOf(c.kadm.DescribeTopicConfigs(ctx, name))
}

// TopicReady holds when every broker knows of that many partitions, and each
// leader serves its own. Before that, a client could hash keys over too few
// partitions, or have its first batch refused.
func (c *Client) TopicReady(ctx context.Context, name string, count int) error {
	brokers, err := c.Brokers(ctx)
	if err != nil {
		return err
	}
	var partitions []Partition
	for _, id := range brokers {
		if partitions, err = partitionsFrom(ctx, c.kafka.Broker(int(id)), name); err != nil {
			return fmt.Errorf("broker %d: %w", id, err)
		}
		if len(partitions) != count {
			return fmt.Errorf("broker %d knows %d partitions, not %d", id, len(partitions), count)
		}
	}
	for _, p := range partitions {
		if _, err := c.HighWatermark(ctx, p); err != nil {
			return fmt.Errorf("partition %d: %w", p.Number, err)
		}
	}
	return nil
}

// SetTopicSetting changes one setting of a topic.
func (c *Client) SetTopicSetting(ctx context.Context, name, key, value string) error {
	responses, err := c.kadm.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Op: kadm.SetConfig, Name: key, Value: &value}}, name)
	for _, response := range responses {
		err = errors.Join(err, quote(response.Err, response.ErrMessage))
	}
	return err
}

// TopicExists fails for a topic that this login may not see: Kafka refuses whether or not it exists.
func (c *Client) TopicExists(ctx context.Context, name string) (bool, error) {
	_, err := metadata(ctx, c.kafka, name)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return false, nil
	}
	if errors.Is(err, kerr.LeaderNotAvailable) {
		return true, nil
	}
	return err == nil, err
}

// Code is the error code in a broker's answer, or 0.
func Code(err error) int16 {
	if answer, answered := errors.AsType[*kerr.Error](err); answered {
		return answer.Code
	}
	return 0
}
