package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// CreateTopic makes a topic. TopicReady says when it can be used.
func (c *Client) CreateTopic(ctx context.Context, name string, partitions, replicas int, settings map[string]string) error {
	return c.CreateTopics(ctx, []string{name}, partitions, replicas, settings)
}

// CreateTopics makes several that are alike, in one request. It returns the first failure.
func (c *Client) CreateTopics(ctx context.Context, names []string, partitions, replicas int, settings map[string]string) error {
	configs := map[string]*string{}
	for key, value := range settings {
		configs[key] = &value
	}
	responses, err := ask(c, kmsg.CreateTopics, func() (kadm.CreateTopicResponses, error) {
		return c.kadm.CreateTopics(ctx, int32(partitions), int16(replicas), configs, names...)
	})
	for _, name := range names {
		// The lab's names are unique, so this is the client repeating a request whose answer was lost.
		if err == nil && !errors.Is(responses[name].Err, kerr.TopicAlreadyExists) {
			err = quote(responses[name].Err, responses[name].ErrMessage)
		}
	}
	return err
}

// GrowTopic asks for a partition count.
func (c *Client) GrowTopic(ctx context.Context, name string, partitions int) error {
	responses, err := ask(c, kmsg.CreatePartitions, func() (kadm.CreatePartitionsResponses, error) {
		return c.kadm.UpdatePartitions(ctx, partitions, name)
	})
	if err != nil {
		return err
	}
	return quote(responses[name].Err, responses[name].ErrMessage)
}

// DeleteTopic removes a topic, if it exists.
func (c *Client) DeleteTopic(ctx context.Context, name string) error {
	return c.DeleteTopics(ctx, []string{name})
}

// DeleteTopics removes several in one request. It returns the first failure.
func (c *Client) DeleteTopics(ctx context.Context, names []string) error {
	responses, err := ask(c, kmsg.DeleteTopics, func() (kadm.DeleteTopicResponses, error) {
		return c.kadm.DeleteTopics(ctx, names...)
	})
	for _, name := range names {
		if err == nil && !errors.Is(responses[name].Err, kerr.UnknownTopicOrPartition) {
			err = quote(responses[name].Err, responses[name].ErrMessage)
		}
		if err != nil {
			return fmt.Errorf("deleting topic %s: %w", name, err)
		}
	}
	return nil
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
		if partitions, err = c.PartitionsFrom(ctx, id, name); err != nil {
			return fmt.Errorf("broker %d: %w", id, err)
		}
		if len(partitions) != count {
			return fmt.Errorf("broker %d knows %d partitions, not %d", id, len(partitions), count)
		}
	}
	for _, p := range partitions {
		if _, err := c.ListedHighWatermark(ctx, p); err != nil {
			return fmt.Errorf("partition %d: %w", p.Number, err)
		}
	}
	return nil
}

// TopicExists fails for a topic that this login may not see: Kafka refuses whether or not it exists.
// It asks ListOffsets first, because some brokers create whatever Metadata names.
func (c *Client) TopicExists(ctx context.Context, name string) (bool, error) {
	err := c.mention(ctx, name)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) && !errors.Is(err, kerr.TopicAuthorizationFailed) {
		_, err = c.Partitions(ctx, name)
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.InvalidTopicException) {
		return false, nil
	}
	if errors.Is(err, kerr.LeaderNotAvailable) {
		return true, nil
	}
	return err == nil, err
}

// MaySee fails if the login may not see a topic, which need not exist.
func (c *Client) MaySee(ctx context.Context, name string) error {
	if err := c.mention(ctx, name); errors.Is(err, kerr.TopicAuthorizationFailed) {
		return err
	}
	return nil // Any other trouble is for the request that it spoils to report.
}

// mention names a topic in a request that creates nothing.
func (c *Client) mention(ctx context.Context, name string) error {
	brokers, err := c.Brokers(ctx)
	if err == nil && len(brokers) > 0 {
		_, err = c.offset(ctx, Partition{Topic: name, Leader: brokers[0]}, earliest, asConsumer)
	}
	return err
}

// Topics names all that this login may see.
func (c *Client) Topics(ctx context.Context) ([]string, error) {
	response, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.cluster())
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, topic := range response.Topics {
		names = append(names, orEmpty(topic.Topic))
	}
	return names, nil
}
