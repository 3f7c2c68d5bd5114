package admin

// What ListOffsets says, unchecked. A verdict rests on ends.go instead.

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The special values of a ListOffsets request.
const (
	latest, earliest       = -1, -2
	asConsumer, asDebugger = -1, -2
)

func (p Partition) isolation() int8 {
	if p.Committed {
		return 1
	}
	return 0
}

// ListedHighWatermark is HighWatermark at the cost of one request, for watching a leader.
func (c *Client) ListedHighWatermark(ctx context.Context, p Partition) (int64, error) {
	return c.offset(ctx, p, latest, asConsumer)
}

// ListedHighWatermarks asks each broker once, however many partitions the topics have.
func (c *Client) ListedHighWatermarks(ctx context.Context, topics ...string) (map[string]map[int32]int64, error) {
	return offsetsOf(ask(c, kmsg.ListOffsets, func() (kadm.ListedOffsets, error) { return c.kadm.ListEndOffsets(ctx, topics...) }))
}

// Starts is where every partition of some topics starts.
func (c *Client) Starts(ctx context.Context, topics ...string) (map[string]map[int32]int64, error) {
	return offsetsOf(ask(c, kmsg.ListOffsets, func() (kadm.ListedOffsets, error) { return c.kadm.ListStartOffsets(ctx, topics...) }))
}

func offsetsOf(listed kadm.ListedOffsets, err error) (map[string]map[int32]int64, error) {
	offsets := map[string]map[int32]int64{}
	for topic, partitions := range listed {
		offsets[topic] = map[int32]int64{}
		for partition, at := range partitions {
			offsets[topic][partition] = at.Offset
		}
	}
	return offsets, cmp.Or(err, listed.Error())
}

func (c *Client) offset(ctx context.Context, p Partition, timestamp int64, replica int32) (int64, error) {
	if p.Leader < 0 {
		return -1, kerr.LeaderNotAvailable
	}
	wanted := kmsg.NewListOffsetsRequestTopicPartition()
	wanted.Partition, wanted.Timestamp = p.Number, timestamp
	request := kmsg.NewPtrListOffsetsRequest()
	request.ReplicaID, request.IsolationLevel = replica, p.isolation()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, c.broker(p.Leader))
	if err != nil {
		return -1, err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if topic.Topic == p.Topic && partition.Partition == p.Number {
				return partition.Offset, kerr.ErrorForCode(partition.ErrorCode)
			}
		}
	}
	return -1, defect(kmsg.ListOffsets, "answer leaves out partition %d, which was asked for", p.Number)
}
