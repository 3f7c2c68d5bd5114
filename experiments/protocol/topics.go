package protocol

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/topic"
)

var topics = []protocolCheck{{
	name:   "topic-exists",
	claim:  "Making a topic again gets TOPIC_ALREADY_EXISTS, which applications take for success, and keeps its records.",
	method: "Make a topic, produce a record, and send CreateTopics with the same name. Fetch the log.",
	play: func(s *script) {
		s.needs(kmsg.CreateTopics)
		p := s.partition()
		p.write(values("a"))
		s.must("error", s.tell(s.controller(), createRequest(p.topic)), is(kerr.TopicAlreadyExists))
		p.holds("a")
	},
}, {
	name:   "topic-validate-only",
	claim:  "CreateTopics with ValidateOnly makes nothing.",
	method: "Send CreateTopics for one name, with ValidateOnly and then without.",
	play: func(s *script) {
		s.needs(kmsg.CreateTopics, kmsg.DeleteTopics)
		request, controller := createRequest(s.newTopicName("validated")), s.controller()
		request.ValidateOnly = true
		s.must("error of the validation", s.tell(controller, request), none)
		request.ValidateOnly = false
		s.must("error of the creation", s.tell(controller, request), none)
		s.tell(controller, deleteRequest(request.Topics[0].Topic))
	},
}, {
	name: "topic-invalid", writes: nothing,
	claim:  "A topic with no partitions is refused. Kafka also refuses a space in the name, and more replicas than brokers.",
	method: "Send CreateTopics with each of the three mistakes.",
	play: func(s *script) {
		s.needs(kmsg.CreateTopics, kmsg.DeleteTopics)
		empty, spaced, wide := createRequest(s.newTopicName("empty")), createRequest(s.newTopicName("a space")), createRequest(s.newTopicName("wide"))
		controller := s.controller()
		empty.Topics[0].NumPartitions, wide.Topics[0].ReplicationFactor = 0, int16(len(s.metadata().Brokers)+1)
		s.refuses("error for no partitions", s.tell(controller, empty), kerr.InvalidPartitions)
		s.usually("error for a space", s.tell(controller, spaced), is(kerr.InvalidTopicException))
		s.usually("error for too many replicas", s.tell(controller, wide), is(kerr.InvalidReplicationFactor))
	},
}, {
	name:   "topic-delete",
	claim:  "A deleted topic leaves Metadata, and cannot be deleted again.",
	method: "Make a topic and delete it. Send Metadata until it is gone, and delete it again.",
	play: func(s *script) {
		s.needs(kmsg.DeleteTopics)
		s.since(kmsg.Metadata, 4)
		p, controller := s.partition(), s.controller()
		s.must("error of the deletion", s.tell(controller, deleteRequest(p.topic)), none)
		s.await("the topic is gone", func() bool { return s.tell(&s.anyBroker, metadataRequest(p.topic)) == is(kerr.UnknownTopicOrPartition) })
		s.must("error of Metadata", s.code, is(kerr.UnknownTopicOrPartition))
		s.usually("error of a second deletion", s.tell(controller, deleteRequest(p.topic)), is(kerr.UnknownTopicOrPartition))
	},
}, {
	name: "topic-no-shrink", writes: twoPartitions,
	claim:  "CreatePartitions refuses to take partitions away.",
	method: "Ask that a topic of two partitions have one.",
	play: func(s *script) {
		s.needs(kmsg.CreatePartitions)
		p := s.topic(topic.Spec{Partitions: 2})
		request := &kmsg.CreatePartitionsRequest{TimeoutMillis: brokerTimeout, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: p.topic, Count: 1}}}
		s.refuses("error", s.tell(s.controller(), request), kerr.InvalidPartitions)
	},
}, {
	name:   "config-alter",
	claim:  "A setting that is changed reads back, and the topic's other settings stay.",
	method: "Make a topic with max.message.bytes, and set retention.ms with IncrementalAlterConfigs. Describe both.",
	play: func(s *script) {
		s.needs(kmsg.IncrementalAlterConfigs, kmsg.DescribeConfigs)
		p := s.partitionWith("max.message.bytes", "4096")
		s.must("error", p.set("retention.ms", "7200000"), none)
		s.await("the change reaches the broker", func() bool { return quoted(p.setting("retention.ms").Value) == `"7200000"` })
		changed := p.setting("retention.ms")
		s.must("retention.ms", quoted(changed.Value), `"7200000"`)
		s.usually("source", changed.Source, kmsg.ConfigSourceDynamicTopicConfig)
		s.must("max.message.bytes", quoted(p.setting("max.message.bytes").Value), `"4096"`)
	},
}, {
	name:   "config-invalid",
	claim:  "A change that is refused does not take effect. Kafka refuses a word for a number, and an unknown name.",
	method: "Set retention.ms to a word, and describe it. Set retention.millis to a number.",
	play: func(s *script) {
		s.needs(kmsg.IncrementalAlterConfigs, kmsg.DescribeConfigs)
		p := s.partition()
		refusal := p.set("retention.ms", "soon")
		s.usually("error for the value", refusal, is(kerr.InvalidConfig))
		s.must("refused and yet set", refusal != none && quoted(p.setting("retention.ms").Value) == `"soon"`, false)
		s.usually("error for the name", p.set("retention.millis", "7200000"), is(kerr.InvalidConfig))
	},
}}

// controller is the broker that Metadata names as such, or else any. Under ZooKeeper, no other makes topics.
func (s *script) controller() *route {
	answer := s.metadata()
	if address, listed := findBroker(answer.Brokers, answer.ControllerID); listed {
		return &route{address: address}
	}
	return &s.anyBroker
}

// createRequest is for one partition, and the broker's default number of replicas.
func createRequest(name string) *kmsg.CreateTopicsRequest {
	return &kmsg.CreateTopicsRequest{TimeoutMillis: brokerTimeout, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: -1}}}
}

func deleteRequest(name string) *kmsg.DeleteTopicsRequest {
	return &kmsg.DeleteTopicsRequest{TimeoutMillis: brokerTimeout, TopicNames: []string{name}}
}

// set changes a setting of the partition's topic.
func (p *partition) set(name, value string) code {
	return p.s.tell(&p.s.anyBroker, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: p.topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Op: kmsg.IncrementalAlterConfigOpSet, Value: &value}},
	}}})
}

// setting has no value if the target does not list it.
func (p *partition) setting(name string) (found kmsg.DescribeConfigsResponseResourceConfig) {
	answer := accepted[*kmsg.DescribeConfigsResponse](p.s, &p.s.anyBroker, &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: p.topic, ConfigNames: []string{name},
	}}})
	for _, config := range one(p.s, answer.Resources).Configs {
		if config.Name == name {
			found = config
		}
	}
	return found
}
