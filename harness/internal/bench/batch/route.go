package batch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/traffic"
)

const noLeader = -1

// route is where the partitions of some topics are. It is never changed.
type route struct {
	topics []topicRef
	// index finds a topic by its name alone, and by its id alone: an answer has one of them.
	index map[topicRef]int
	// leaders go by the numbers of traffic.Topics.
	leaders map[int32]int32
}

type topicRef struct {
	name string
	id   [16]byte
}

func (r route) leaderOf(number int32) int32 {
	if leader, known := r.leaders[number]; known {
		return leader
	}
	return noLeader
}

// findRoute also tells franz-go of any new broker.
func findRoute(ctx context.Context, client *kgo.Client, topics traffic.Topics) (route, error) {
	request, found := kmsg.NewPtrMetadataRequest(), route{index: map[topicRef]int{}, leaders: map[int32]int32{}}
	for i, name := range topics.Names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		found.topics, found.index[topicRef{name: name}] = append(found.topics, topicRef{name: name}), i
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return route{}, err
	}
	if len(response.Topics) != len(topics.Names) {
		return route{}, fmt.Errorf("asked about %d topics and heard of %d", len(topics.Names), len(response.Topics))
	}
	for _, described := range response.Topics {
		if err := kerr.ErrorForCode(described.ErrorCode); err != nil || described.Topic == nil {
			return route{}, cmp.Or(err, error(kerr.UnknownTopicOrPartition))
		}
		i := found.index[topicRef{name: *described.Topic}]
		found.topics[i].id, found.index[topicRef{id: described.TopicID}] = described.TopicID, i
		for _, p := range described.Partitions {
			if topics.Has(p.Partition) {
				found.leaders[topics.NumberAt(i, p.Partition)] = p.Leader
			}
		}
	}
	return found, nil
}
