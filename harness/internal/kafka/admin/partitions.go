package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partition is one partition, as one broker saw it.
type Partition struct {
	Topic   string
	topicID [16]byte
	Number  int32
	// Leader is -1 while the partition is offline.
	Leader        int32
	Replicas, ISR []int32
	// Committed makes offsets and reads those of read_committed.
	Committed bool
}

// Partitions asks any broker about a topic. The partitions are in order.
func (c *Client) Partitions(ctx context.Context, topic string) ([]Partition, error) {
	return c.partitions(ctx, c.cluster(), topic, false)
}

// PartitionsFrom asks one broker, once.
func (c *Client) PartitionsFrom(ctx context.Context, broker int32, topic string) ([]Partition, error) {
	return c.partitions(ctx, c.broker(broker), topic, false)
}

// partitions must name only a topic that is meant to exist: some brokers create whatever Metadata names, even without create.
func (c *Client) partitions(ctx context.Context, from kmsg.Requestor, topic string, create bool) ([]Partition, error) {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}, AllowAutoTopicCreation: create}
	response, err := request.RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	c.HidePartitions(response)
	i := slices.IndexFunc(response.Topics, func(t kmsg.MetadataResponseTopic) bool { return orEmpty(t.Topic) == topic })
	if i < 0 {
		return nil, kerr.UnknownTopicOrPartition
	}
	described := response.Topics[i]
	if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
		return nil, err
	}
	var partitions []Partition
	for _, p := range described.Partitions {
		partitions = append(partitions, Partition{
			Topic: topic, topicID: described.TopicID, Number: p.Partition,
			Leader: p.Leader, Replicas: p.Replicas, ISR: slices.Sorted(slices.Values(p.ISR)),
		})
	}
	if len(partitions) == 0 {
		return nil, fmt.Errorf("topic %s has no partitions", topic)
	}
	slices.SortFunc(partitions, func(a, b Partition) int { return cmp.Compare(a.Number, b.Number) })
	for i, p := range partitions {
		if p.Number != int32(i) {
			return nil, defect(kmsg.Metadata, "lists partition %d in place %d of %d", p.Number, i, len(partitions))
		}
	}
	return partitions, nil
}

// CreateByUse makes a topic as a producer's first request would, on a target that creates them so.
func (c *Client) CreateByUse(ctx context.Context, topic string) ([]Partition, error) {
	return c.partitions(ctx, c.cluster(), topic, true)
}

// ShowOnly makes this client, and HidePartitions, leave out all but a topic's first partitions.
func (c *Client) ShowOnly(topic string, partitions int) { c.shown.Store(topic, int32(partitions)) }

// HidePartitions applies ShowOnly to an answer.
func (c *Client) HidePartitions(response *kmsg.MetadataResponse) {
	for i, topic := range response.Topics {
		if shown, limited := c.shown.Load(orEmpty(topic.Topic)); limited {
			response.Topics[i].Partitions = slices.DeleteFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition >= shown.(int32) })
		}
	}
}
