package admin

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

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
