package admin

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Committed is a group's offsets on one topic. A partition with none is left out.
func (c *Client) Committed(ctx context.Context, group, topic string) (map[int32]int64, error) {
	return c.committed(ctx, group, topic, false)
}

// Settled is Committed as a consumer asks for it, which waits for writes under way. Without
// that, a new coordinator answers as of its own high watermark, which may be some commits behind.
func (c *Client) Settled(ctx context.Context, group, topic string) (map[int32]int64, error) {
	return c.committed(ctx, group, topic, true)
}

// committed names each partition: some brokers answer a request for all of a group's offsets with none.
func (c *Client) committed(ctx context.Context, group, topic string, stable bool) (map[int32]int64, error) {
	partitions, err := c.Partitions(ctx, topic)
	if err != nil {
		return nil, err
	}
	wanted := kmsg.OffsetFetchRequestTopic{Topic: topic}
	for _, p := range partitions {
		wanted.Partitions = append(wanted.Partitions, p.Number)
	}
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics, request.RequireStable = group, []kmsg.OffsetFetchRequestTopic{wanted}, stable
	response, err := request.RequestWith(ctx, c.cluster())
	c.forgetDeadCoordinator(ctx, group, err)
	if err != nil {
		return nil, err
	}
	offsets, err := map[int32]int64{}, kerr.ErrorForCode(response.ErrorCode)
	for _, answered := range response.Topics {
		if answered.Topic != topic {
			continue
		}
		for _, p := range answered.Partitions {
			// Some brokers say so of a partition that has no commit.
			if p.ErrorCode != kerr.UnknownTopicOrPartition.Code {
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
			if p.ErrorCode == 0 && p.Offset >= 0 {
				offsets[p.Partition] = p.Offset
			}
		}
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, err
	}
	return offsets, nil
}

// SetCommitted moves the offsets of a group that has no members.
func (c *Client) SetCommitted(ctx context.Context, group, topic string, offsets map[int32]int64) error {
	var wanted kadm.Offsets
	for partition, offset := range offsets {
		wanted.AddOffset(topic, partition, offset, -1)
	}
	if len(wanted) == 0 {
		return nil
	}
	responses, err := ask(c, kmsg.OffsetCommit, func() (kadm.OffsetResponses, error) { return c.kadm.CommitOffsets(ctx, group, wanted) })
	return cmp.Or(err, responses.Error())
}

// CommitAt has one broker store an offset of a group with no members. It asks once.
func (c *Client) CommitAt(ctx context.Context, broker int32, group string, p Partition, offset int64) error {
	partition := kmsg.NewOffsetCommitRequestTopicPartition()
	partition.Partition, partition.Offset = p.Number, offset
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetCommitRequestTopic{{Topic: p.Topic, TopicID: p.topicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, c.kafka.Broker(int(broker)))
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, answered := range topic.Partitions {
			return kerr.ErrorForCode(answered.ErrorCode)
		}
	}
	return defect(kmsg.OffsetCommit, "answer leaves out partition %d, which was asked for", p.Number)
}

// SettledAt is Settled for one partition, as one broker has it. It is -1 for no offset.
func (c *Client) SettledAt(ctx context.Context, broker int32, group string, p Partition) (int64, error) {
	// The fields of both forms are set: from version 8 on, a request can have several groups.
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = group, true
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: p.Topic, Partitions: []int32{p.Number}}}
	wanted := kmsg.NewOffsetFetchRequestGroup()
	wanted.Group, wanted.Topics = group, []kmsg.OffsetFetchRequestGroupTopic{{Topic: p.Topic, TopicID: p.topicID, Partitions: []int32{p.Number}}}
	request.Groups = append(request.Groups, wanted)
	response, err := request.RequestWith(ctx, c.kafka.Broker(int(broker)))
	if err != nil {
		return -1, err
	}
	offset, code := int64(-1), response.ErrorCode
	for _, topic := range response.Topics {
		for _, answered := range topic.Partitions {
			offset, code = answered.Offset, cmp.Or(code, answered.ErrorCode)
		}
	}
	for _, g := range response.Groups {
		code = cmp.Or(code, g.ErrorCode)
		for _, topic := range g.Topics {
			for _, answered := range topic.Partitions {
				offset, code = answered.Offset, cmp.Or(code, answered.ErrorCode)
			}
		}
	}
	if code == kerr.GroupIDNotFound.Code {
		return -1, nil
	}
	return offset, kerr.ErrorForCode(code)
}
