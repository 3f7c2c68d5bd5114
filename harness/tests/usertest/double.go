package usertest

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Double is a kfake cluster in the test's process, which the program takes for someone else's.
type Double struct {
	*kfake.Cluster
	T     *testing.T
	Admin *kadm.Client
}

// NewDouble starts one for the length of a test.
func NewDouble(t *testing.T, options ...kfake.Opt) *Double {
	cluster, err := kfake.NewCluster(options...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return &Double{Cluster: cluster, T: t, Admin: kadm.NewClient(client)}
}

// Args adds the double as the target of a command.
func (d *Double) Args(args ...string) []string {
	return append(args, "--bootstrap", strings.Join(d.ListenAddrs(), ","))
}

// Hosts is its bootstrap addresses.
func (d *Double) Hosts() string { return strings.Join(d.ListenAddrs(), ",") }

// Holds lists the topics and groups.
func (d *Double) Holds() []string {
	topics, err := d.Admin.ListTopics(kadm.WithAuthorizedOps(context.Background())) // That option also skips the cache.
	require.NoError(d.T, err)
	groups, err := d.Admin.ListGroups(context.Background())
	require.NoError(d.T, err)
	return append(topics.Names(), groups.Groups()...)
}

// On sees every request of one kind. It may change the request, or answer in the cluster's place.
func On[R kmsg.Request](d *Double, key kmsg.Key, see func(R) kmsg.Response) {
	d.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		d.KeepControl()
		response := see(request.(R))
		return response, nil, response != nil
	})
}

// AnswerAll gives every partition of a request one error code, which may be zero.
func AnswerAll(request *kmsg.ProduceRequest, code int16) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ProduceResponse)
	for _, topic := range request.Topics {
		answered := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		for _, p := range topic.Partitions {
			answered.Partitions = append(answered.Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition, ErrorCode: code})
		}
		response.Topics = append(response.Topics, answered)
	}
	return response
}

// LosingRecords acknowledges, and stores nothing.
func (d *Double) LosingRecords() *Double {
	On(d, kmsg.Produce, func(request *kmsg.ProduceRequest) kmsg.Response { return AnswerAll(request, 0) })
	return d
}

// HeldRun is a run of two results on a double, which holds the second back until goOn is called.
func (u *User) HeldRun(d *Double, out string) (run *Invocation, goOn func()) {
	release := make(chan struct{})
	On(d, kmsg.CreateTopics, func(*kmsg.CreateTopicsRequest) kmsg.Response {
		if _, err := os.Stat(u.Path(out + "/order/per-key/franz-go-2")); err == nil {
			d.SleepControl(func() {
				select {
				case <-release:
				case <-d.T.Context().Done():
				}
			})
		}
		return nil
	})
	run = u.Start(d.Args("run", "order/per-key", "--client", "franz-go", "--repeat", "2", "--jobs", "1", "--out", out)...)
	Eventually(u.T, "the second attempt", func() bool {
		_, err := os.Stat(u.Path(out + "/order/per-key/franz-go-2/history.jsonl"))
		return err == nil
	})
	return run, func() { close(release) }
}
