package targets

// What the lab does with a login that lacks some right.

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

// hideTopics answers as Kafka does to a login without Describe on the topics that hidden picks.
func hideTopics(d *usertest.Double, hidden func(name string) bool) {
	brokers, err := d.Admin.BrokerMetadata(d.T.Context())
	require.NoError(d.T, err)
	usertest.On(d, kmsg.Metadata, func(request *kmsg.MetadataRequest) kmsg.Response {
		if len(request.Topics) != 1 || request.Topics[0].Topic == nil || !hidden(*request.Topics[0].Topic) {
			return nil
		}
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		for _, b := range brokers.Brokers {
			response.Brokers = append(response.Brokers, kmsg.MetadataResponseBroker{NodeID: b.NodeID, Host: b.Host, Port: b.Port})
		}
		response.Topics = []kmsg.MetadataResponseTopic{{Topic: request.Topics[0].Topic, ErrorCode: kerr.TopicAuthorizationFailed.Code}}
		return response
	})
}

func TestCleanKeepsTheManifestOfWhatItMayNotSee(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	var topicsHidden, groupsHidden atomic.Bool
	hideTopics(d, func(name string) bool { return topicsHidden.Load() && strings.HasPrefix(name, "kafkalab-") })
	usertest.On(d, kmsg.DescribeGroups, func(request *kmsg.DescribeGroupsRequest) kmsg.Response {
		if !groupsHidden.Load() {
			return nil
		}
		response := request.ResponseKind().(*kmsg.DescribeGroupsResponse)
		response.Groups = []kmsg.DescribeGroupsResponseGroup{{Group: request.Groups[0], ErrorCode: kerr.GroupAuthorizationFailed.Code}}
		return response
	})
	run := u.MidRun(d.Args()...)
	require.NoError(t, run.Cmd.Process.Kill())
	_ = run.Cmd.Wait()

	topicsHidden.Store(true)
	groupsHidden.Store(true)
	require.Regexp(t, "may not see .*topic kafkalab-", u.Run(2, d.Args("clean")...).Stderr.String())
	topicsHidden.Store(false)
	partly := u.Run(2, d.Args("clean")...)
	require.Contains(t, partly.Stdout.String(), "deleted topic")
	require.Contains(t, partly.Stderr.String(), "may not see group kafkalab-")
	groupsHidden.Store(false)
	u.Run(0, d.Args("clean")...)
	require.Empty(t, d.Holds())
}

func TestNoBrokerIsTakenDownWhileHealthCannotBeSeen(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	hideTopics(d, func(name string) bool { return name == "__consumer_offsets" })
	u.Write("faults.yaml", "kill: [touch, 'ran-{id}']\nstart: [touch, 'ran-{id}']\n")
	u.Run(0, d.Args("run", "order/per-key", "replication/follower-kill", "--client", "franz-go", "--faults", "faults.yaml", "--out", "out")...)
	results := u.Stored("out").Results
	require.Equal(t, "pass", results[0].Outcome)
	require.Equal(t, "skip", results[1].Outcome)
	require.Contains(t, results[1].Reason, "--operation Describe --topic __consumer_offsets")
}
