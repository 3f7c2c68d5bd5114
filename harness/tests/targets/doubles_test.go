package targets

// Doubles for targets that limit what a client may ask for. Each is kfake, with one kind of limit.

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafkalab/harness/tests/usertest"
)

// onCreate may change a new topic, or return the reason for a POLICY_VIOLATION.
func onCreate(d *usertest.Double, policy func(*kmsg.CreateTopicsRequestTopic) string) {
	usertest.On(d, kmsg.CreateTopics, func(request *kmsg.CreateTopicsRequest) kmsg.Response {
		reason := policy(&request.Topics[0])
		if reason == "" {
			return nil
		}
		response := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: request.Topics[0].Topic, ErrorCode: kerr.PolicyViolation.Code, ErrorMessage: &reason}}
		return response
	})
}

// onChange answers a change of a topic setting in the cluster's place, if answer says so.
func onChange(d *usertest.Double, answer func(name string) (code int16, instead bool)) {
	usertest.On(d, kmsg.IncrementalAlterConfigs, func(request *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
		resource := request.Resources[0]
		code, instead := answer(resource.Configs[0].Name)
		if !instead {
			return nil
		}
		response := request.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
		response.Resources = []kmsg.IncrementalAlterConfigsResponseResource{{ResourceType: resource.ResourceType, ResourceName: resource.ResourceName, ErrorCode: code}}
		return response
	})
}

func settingOf(topic *kmsg.CreateTopicsRequestTopic, name string) *string {
	for _, config := range topic.Configs {
		if config.Name == name {
			return config.Value
		}
	}
	return nil
}

func dropSetting(topic *kmsg.CreateTopicsRequestTopic, name string) {
	topic.Configs = slices.DeleteFunc(topic.Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return c.Name == name })
}

func insistingOnThreeReplicas(t *testing.T) *usertest.Double {
	d := usertest.NewDouble(t)
	onCreate(d, func(topic *kmsg.CreateTopicsRequestTopic) string {
		if topic.ReplicationFactor != 3 && topic.ReplicationFactor != -1 {
			return "replication factor must be 3"
		}
		if settingOf(topic, "segment.bytes") != nil {
			return "segment.bytes must be at least 52428800"
		}
		if ratio := settingOf(topic, "min.cleanable.dirty.ratio"); ratio != nil {
			*ratio = "0.5"
		}
		return ""
	})
	onChange(d, func(name string) (int16, bool) { return 0, name == "min.cleanable.dirty.ratio" })
	return d
}

func withFewTopicSettings(t *testing.T) *usertest.Double {
	allowed := []string{"cleanup.policy", "compression.type", "retention.ms", "retention.bytes"}
	d := usertest.NewDouble(t)
	onCreate(d, func(topic *kmsg.CreateTopicsRequestTopic) string {
		for _, config := range topic.Configs {
			if !slices.Contains(allowed, config.Name) {
				return "only " + strings.Join(allowed, ", ") + " can be set"
			}
		}
		return ""
	})
	onChange(d, func(name string) (int16, bool) { return kerr.InvalidConfig.Code, !slices.Contains(allowed[1:], name) })
	return d
}

func withOddReplicaCounts(t *testing.T, brokers int) *usertest.Double {
	d := usertest.NewDouble(t, kfake.NumBrokers(brokers))
	onCreate(d, func(topic *kmsg.CreateTopicsRequestTopic) string {
		if topic.ReplicationFactor%2 == 0 {
			return "replication factor must be odd"
		}
		if topic.ReplicationFactor == -1 {
			topic.ReplicationFactor = 1
		}
		dropSetting(topic, "min.insync.replicas")
		if segment := settingOf(topic, "segment.ms"); segment != nil {
			*segment = "600000"
		}
		return ""
	})
	return d
}

// withQuota allows only so many topics, of so many partitions.
func withQuota(d *usertest.Double, topics int, partitions int32) *usertest.Double {
	existing := map[string]bool{}
	onCreate(d, func(topic *kmsg.CreateTopicsRequestTopic) string {
		if len(existing) == topics || topic.NumPartitions > partitions {
			return fmt.Sprintf("the plan allows %d topics of %d partitions", topics, partitions)
		}
		existing[topic.Topic] = true
		return ""
	})
	usertest.On(d, kmsg.DeleteTopics, func(request *kmsg.DeleteTopicsRequest) kmsg.Response {
		delete(existing, *request.Topics[0].Topic)
		return nil
	})
	return d
}

func withFewAPIs(t *testing.T) *usertest.Double {
	apis := kversion.Stable()
	for _, missing := range []kmsg.Key{
		kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.EndTxn, kmsg.IncrementalAlterConfigs, kmsg.AlterConfigs,
		kmsg.DescribeConfigs, kmsg.CreatePartitions, kmsg.ConsumerGroupHeartbeat,
	} {
		apis.SetMaxKeyVersion(missing.Int16(), -1)
	}
	d := usertest.NewDouble(t, kfake.NumBrokers(1), kfake.MaxVersions(apis), kfake.GroupMinSessionTimeout(10*time.Second))
	usertest.On(d, kmsg.Produce, func(request *kmsg.ProduceRequest) kmsg.Response {
		var batch kmsg.RecordBatch
		const codecBits = 7
		if err := batch.ReadFrom(request.Topics[0].Partitions[0].Records); err != nil || batch.Attributes&codecBits != 0 {
			t.Errorf("a batch is compressed, or unreadable (%v); this tier would refuse it", err)
		}
		return nil
	})
	return withQuota(d, 2, 32)
}

func makingOneReplica(t *testing.T) *usertest.Double {
	d := usertest.NewDouble(t)
	onCreate(d, func(topic *kmsg.CreateTopicsRequestTopic) string {
		topic.ReplicationFactor = 1
		return ""
	})
	return d
}

// withoutFixedLeaders has three agents that can each serve any partition, and names another as the leader each time.
func withoutFixedLeaders(t *testing.T) *usertest.Double {
	apis := kversion.Stable()
	apis.SetMaxKeyVersion(kmsg.ApiVersions.Int16(), 3) // From v5, kfake checks that it is the node that was meant.
	d := usertest.NewDouble(t, kfake.NumBrokers(1), kfake.MaxVersions(apis))
	host, portText, err := net.SplitHostPort(d.ListenAddrs()[0])
	require.NoError(t, err)
	port, err := strconv.Atoi(portText)
	require.NoError(t, err)
	onCreate(d, func(topic *kmsg.CreateTopicsRequestTopic) string {
		topic.ReplicationFactor = 1
		return ""
	})
	var turns int32
	usertest.On(d, kmsg.Metadata, func(request *kmsg.MetadataRequest) kmsg.Response {
		if request.Topics == nil {
			return nil
		}
		turns++
		leader := turns % 3
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.ClusterID, response.ControllerID = new("agents"), 0
		for id := range int32(3) {
			response.Brokers = append(response.Brokers, kmsg.MetadataResponseBroker{NodeID: id, Host: host, Port: int32(port)})
		}
		for _, asked := range request.Topics {
			response.Topics = append(response.Topics, kmsg.MetadataResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID})
		}
		for i := range response.Topics {
			describeLedBy(d, &response.Topics[i], leader)
		}
		return response
	})
	return d
}

func describeLedBy(d *usertest.Double, topic *kmsg.MetadataResponseTopic, leader int32) {
	info := d.TopicIDInfo(topic.TopicID)
	if topic.Topic != nil {
		info = d.TopicInfo(*topic.Topic)
	}
	if info == nil {
		topic.ErrorCode = kerr.UnknownTopicOrPartition.Code
		return
	}
	topic.Topic, topic.TopicID = &info.Topic, info.TopicID
	for _, p := range d.PartitionInfos(info.Topic) {
		topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{
			Partition: p.Partition, Leader: leader, LeaderEpoch: p.Epoch, Replicas: []int32{leader}, ISR: []int32{leader},
		})
	}
}
