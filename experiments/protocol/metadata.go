package protocol

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/wire"
)

var metadata = []protocolCheck{{
	name:   "metadata-brokers",
	claim:  "Metadata for no topics lists the brokers, each with an id of its own.",
	method: "Make a topic, and send Metadata with an empty list of topics.",
	play: func(s *script) {
		s.partition()
		answer, ids := s.metadata(), map[int32]bool{}
		for _, broker := range answer.Brokers {
			ids[broker.NodeID] = true
		}
		s.must("distinct ids", len(ids), max(len(answer.Brokers), 1))
		s.usually("lists topics that were not asked for", len(answer.Topics) > 0, false)
		s.usually("has a cluster id", answer.ClusterID != nil && *answer.ClusterID != "", true)
	},
}, {
	name: "metadata-leaders", writes: twoPartitions,
	claim:  "Metadata gives each partition a leader that is one of the brokers.",
	method: "Make a topic of two partitions, and send Metadata for it.",
	play: func(s *script) {
		answer := s.metadata(s.topic(topic.Spec{Partitions: 2}).topic)
		partitions, led, inSync := one(s, answer.Topics).Partitions, map[int32]bool{}, true
		for _, p := range partitions {
			if _, listed := findBroker(answer.Brokers, p.Leader); listed {
				led[p.Partition] = true
			}
			inSync = inSync && slices.Contains(p.Replicas, p.Leader) && slices.Contains(p.ISR, p.Leader)
		}
		s.must("partitions with a leader", len(led), max(len(partitions), 2))
		s.usually("leaders are replicas in sync", inSync, true)
	},
}, {
	name: "metadata-unknown-topic", writes: nothing,
	claim:  "Metadata that forbids creation reports a missing topic, and does not make it.",
	method: "Send Metadata for a name that no topic has, twice, with AllowAutoTopicCreation off.",
	play: func(s *script) {
		s.since(kmsg.Metadata, 4)
		name := s.newTopicName("absent")
		s.must("error", s.tell(&s.anyBroker, metadataRequest(name)), is(kerr.UnknownTopicOrPartition))
		s.must("error the second time", s.tell(&s.anyBroker, metadataRequest(name)), is(kerr.UnknownTopicOrPartition))
	},
}, {
	name:   "metadata-versions",
	claim:  "Each listed version of Metadata describes a topic.",
	method: "Make a topic, and ask for it in each version from 1 to 13 that the target lists.",
	play: func(s *script) {
		p := s.partition()
		s.inEachVersion(kmsg.Metadata, func(in string) {
			described := one(s, s.metadata(p.topic).Topics)
			s.succeeded()
			s.must("has the name and partitions"+in, described.Topic != nil && *described.Topic == p.topic && len(described.Partitions) > 0, true)
		})
	},
}}

func (s *script) newTopicName(label string) string {
	return note(s, "name", func(t *lab.T) string { return wire.TopicName(t, label) })
}

func (s *script) metadata(topics ...string) *kmsg.MetadataResponse {
	return ask[*kmsg.MetadataResponse](s, &s.anyBroker, metadataRequest(topics...))
}

func metadataRequest(topics ...string) *kmsg.MetadataRequest {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}} // Nil would mean every topic.
	for _, name := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return request
}

func findBroker(brokers []kmsg.MetadataResponseBroker, id int32) (address string, listed bool) {
	for _, b := range brokers {
		if b.NodeID == id {
			return addressOf(b.Host, b.Port), true
		}
	}
	return "", false
}
