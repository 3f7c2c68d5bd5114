package protocol

import (
	"crypto/rand"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

var consumerGroups = []protocolCheck{{
	name: "consumer-group-join", writes: twoPartitions,
	claim:  "Under KIP-848, the only member of a group is given every partition.",
	method: "Send ConsumerGroupHeartbeat for one member of a topic with two partitions, until it has both.",
	play: func(s *script) {
		c := s.firstConsumer()
		s.must("partitions", c.owned, c.all)
		c.leave()
	},
}, {
	name: "consumer-group-handover", writes: twoPartitions,
	claim:  "Under KIP-848, a partition goes to a new member only once the old one has given it up.",
	method: "Join a second member. Heartbeat until the first is told to give up a partition, and for the second before and after it does.",
	play: func(s *script) {
		first := s.firstConsumer()
		second := first.group.consumer(first.topic)
		s.await("the first member is told", func() bool { return len(first.beat()) < len(first.all) })
		s.mustHold("partitions left to the first", len(first.assigned) < len(first.all), len(first.assigned), len(first.all)/2)
		s.must("partitions of the second, before the first lets go", second.beat(), []int32{})
		first.acknowledge()
		s.await("the second member has a partition", func() bool { return len(second.beat()) > 0 })
		s.must("partitions of both, afterwards", slices.Sorted(slices.Values(slices.Concat(first.owned, second.assigned))), first.all)
		first.leave()
		second.leave()
	},
}, {
	name: "consumer-group-wrong-epoch", writes: twoPartitions,
	claim:  "Under KIP-848, a member whose epoch the coordinator never gave is fenced.",
	method: "Join, and send a heartbeat with an epoch that is 10 too high.",
	play: func(s *script) {
		c := s.firstConsumer()
		s.must("error", s.tell(c.group.coordinator, c.heartbeatRequest(c.epoch+10)), is(kerr.FencedMemberEpoch))
		s.tell(c.group.coordinator, c.heartbeatRequest(leaving))
	},
}, {
	name: "consumer-group-leave", writes: twoPartitions,
	claim:  "Under KIP-848, a member that has left can neither heartbeat nor commit.",
	method: "Join and leave. Send a heartbeat and a commit with the last epoch.",
	play: func(s *script) {
		s.since(kmsg.OffsetCommit, 9)
		c := s.firstConsumer()
		c.leave()
		s.refuses("error of a heartbeat", s.tell(c.group.coordinator, c.heartbeatRequest(c.epoch)), kerr.UnknownMemberID)
		s.refuses("error of a commit", c.group.commit(c.topic, 0, c.id, c.epoch), kerr.UnknownMemberID)
	},
}}

// consumer is a member of a group whose coordinator assigns the partitions.
type consumer struct {
	group   *group
	topic   *partition
	topicID [16]byte
	id      string
	epoch   int32
	// all is the topic's partitions, assigned what the coordinator last said, and owned what the member has acknowledged.
	all, assigned, owned []int32
}

// The epochs with which a member joins and leaves.
const joining, leaving = 0, -1

// firstConsumer is alone in a new group, and has waited for every partition of a new topic.
func (s *script) firstConsumer() *consumer {
	s.needs(kmsg.ConsumerGroupHeartbeat)
	c := s.group().consumer(s.topic(topic.Spec{Partitions: 2}))
	for i := range one(s, s.metadata(c.topic.topic).Topics).Partitions {
		c.all = append(c.all, int32(i))
	}
	s.await("the member has every partition", func() bool { return len(c.beat()) >= len(c.all) })
	if !slices.Equal(c.assigned, c.all) {
		s.fail("partitions", c.assigned, c.all)
	}
	c.acknowledge()
	return c
}

func (g *group) consumer(p *partition) *consumer {
	c := &consumer{group: g, topic: p, id: note(g.s, "member", func(*lab.T) string { return rand.Text()[:22] })}
	c.beat()
	return c
}

func (c *consumer) heartbeatRequest(epoch int32) *kmsg.ConsumerGroupHeartbeatRequest {
	request := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	request.Group, request.MemberID, request.MemberEpoch = c.group.name, c.id, epoch
	if epoch == joining {
		request.RebalanceTimeoutMillis, request.SubscribedTopicNames, request.Topics = 60_000, []string{c.topic.topic}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		request.SubscribedTopicRegex = new("") // As librdkafka sends it. A null one ends its mock broker's process.
	} else if len(c.owned) > 0 {
		request.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{{TopicID: c.topicID, Partitions: c.owned}}
	}
	return request
}

// beat sends a heartbeat, and gives the partitions that are assigned now.
func (c *consumer) beat() []int32 {
	s := c.group.s
	answer := ask[*kmsg.ConsumerGroupHeartbeatResponse](s, c.group.coordinator, c.heartbeatRequest(c.epoch))
	if c.epoch == joining && s.code == is(kerr.UnsupportedVersion) {
		s.skip("the consumer group protocol is off")
	}
	s.succeeded()
	c.epoch = answer.MemberEpoch
	if answer.MemberID != nil {
		c.id = *answer.MemberID
	}
	if answer.Assignment != nil {
		c.assigned = nil
		for _, t := range answer.Assignment.Topics {
			c.topicID, c.assigned = t.TopicID, append(c.assigned, t.Partitions...)
		}
		slices.Sort(c.assigned)
	}
	return c.assigned
}

func (c *consumer) acknowledge() {
	c.owned = c.assigned
	c.beat()
}

func (c *consumer) leave() {
	c.group.s.do(c.group.coordinator, c.heartbeatRequest(leaving))
}
