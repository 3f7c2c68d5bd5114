package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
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
	return partitionsFrom(ctx, c.kafka, topic)
}

// PartitionsFrom asks one broker, once.
func (c *Client) PartitionsFrom(ctx context.Context, broker int32, topic string) ([]Partition, error) {
	return partitionsFrom(ctx, c.kafka.Broker(int(broker)), topic)
}

func partitionsFrom(ctx context.Context, from kmsg.Requestor, topic string) ([]Partition, error) {
	response, err := metadata(ctx, from, topic)
	if err != nil {
		return nil, err
	}
	var partitions []Partition
	for _, p := range response.Topics[0].Partitions {
		partitions = append(partitions, Partition{
			Topic: topic, topicID: response.Topics[0].TopicID, Number: p.Partition,
			Leader: p.Leader, Replicas: p.Replicas, ISR: slices.Sorted(slices.Values(p.ISR)),
		})
	}
	if len(partitions) == 0 {
		return nil, fmt.Errorf("topic %s has no partitions", topic)
	}
	slices.SortFunc(partitions, func(a, b Partition) int { return cmp.Compare(a.Number, b.Number) })
	return partitions, nil
}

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

// Start is the offset of the first record that has not been deleted.
func (c *Client) Start(ctx context.Context, p Partition) (int64, error) {
	return c.offset(ctx, p, earliest, asConsumer)
}

// FirstSince is the offset of the first record from a time on, or -1.
func (c *Client) FirstSince(ctx context.Context, p Partition, since time.Time) (int64, error) {
	return c.offset(ctx, p, since.UnixMilli(), asConsumer)
}

// HighWatermark is the offset after the last record that consumers may see.
func (c *Client) HighWatermark(ctx context.Context, p Partition) (int64, error) {
	return c.offset(ctx, p, latest, asConsumer)
}

// LogEnd is the offset after the leader's last record, replicated or not.
func (c *Client) LogEnd(ctx context.Context, p Partition) (int64, error) {
	return c.offset(ctx, p, latest, asDebugger)
}

// HighWatermarks asks each broker once, however many partitions the topics have.
func (c *Client) HighWatermarks(ctx context.Context, topics ...string) (map[string]map[int32]int64, error) {
	return offsetsOf(c.kadm.ListEndOffsets(ctx, topics...))
}

// Starts is Start for every partition of some topics.
func (c *Client) Starts(ctx context.Context, topics ...string) (map[string]map[int32]int64, error) {
	return offsetsOf(c.kadm.ListStartOffsets(ctx, topics...))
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
	response, err := request.RequestWith(ctx, c.kafka.Broker(int(p.Leader)))
	if err != nil {
		return -1, err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			return partition.Offset, kerr.ErrorForCode(partition.ErrorCode)
		}
	}
	return -1, errors.New("the broker listed no offset")
}
