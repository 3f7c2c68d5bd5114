// Package backends holds the one test that every backend must pass.
package backends

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

const (
	patience = 2 * time.Minute
	topic    = "contract"
)

// subject is a backend, and what is promised of it.
type subject struct {
	backend cluster.Backend
	actions []cluster.Action
	// crash kills a node behind the backend's back. It is nil if the backend could not notice.
	crash func(*testing.T, cluster.Node)
}

// trial is a subject's open cluster.
type trial struct {
	cluster.Cluster
	target  cluster.Target
	admin   *admin.Client
	brokers []admin.Broker
	// victim is not the active controller, whose loss would only add an election.
	victim cluster.Node
}

func keepsTheContract(t *testing.T, s subject) {
	ctx := t.Context()
	target, err := s.backend.Prepare(ctx)
	require.NoError(t, err)
	require.ElementsMatch(t, s.actions, slices.DeleteFunc(slices.Clone(target.Actions), cluster.Action.Alters))
	require.True(t, target.Version != "" || target.Backend == cluster.FromFile, "only a cluster file may leave the version out")
	require.Contains(t, target.String(), target.Product)
	require.NotEqual(t, target.Attached, target.Disposable, "a cluster is either someone else's, or ours to end")
	if len(target.Actions) == 0 {
		require.NotEmpty(t, target.NoFaults)
	}

	opened, err := s.backend.Open(ctx, cluster.Layout{Topology: target.DefaultTopology(), Proxied: target.PeerProxy})
	require.NoError(t, err)
	closed := false
	t.Cleanup(func() {
		if !closed {
			require.NoError(t, opened.Close())
		}
	})
	c := inspect(t, opened, target)
	c.write(t, "before the faults")
	t.Run("a link", c.breakALink)

	require.Error(t, c.Do(ctx, cluster.Kill, 99), "there is no such node")
	require.Error(t, c.Do(ctx, cluster.Start, c.victim.ID), "an action that would do nothing must not pass for one that hit")
	for _, f := range []fault{
		{cluster.Kill, cluster.Stopped, cluster.Start},
		{cluster.Stop, cluster.Stopped, cluster.Heal},
		{cluster.Pause, cluster.Paused, cluster.Resume},
		{cluster.Isolate, cluster.Isolated, cluster.Heal},
	} {
		t.Run(string(f.action), func(t *testing.T) { c.undergo(t, f) })
	}
	require.Equal(t, "before the faults", c.read(t))

	if s.crash != nil {
		t.Run("an unplanned death shows its log", func(t *testing.T) { c.dieUnplanned(t, s.crash) })
	}
	logs := t.TempDir()
	require.NoError(t, c.SaveLogs(ctx, logs))
	saved, err := os.ReadDir(logs)
	require.NoError(t, err)
	require.Equal(t, target.Attached, len(saved) == 0, "a bundled cluster has logs")

	nodes, err := c.Nodes(ctx)
	require.NoError(t, err)
	closed = true
	require.NoError(t, c.Close())
	for _, n := range nodes {
		require.Equal(t, target.Attached, answers(t, n), "node %d answers after Close", n.ID)
	}
}

func inspect(t *testing.T, opened cluster.Cluster, target cluster.Target) *trial {
	c := &trial{Cluster: opened, target: target}
	var err error
	c.admin, err = admin.Connect(c.Connection())
	require.NoError(t, err)
	t.Cleanup(c.admin.Close)
	controller := int32(-1)
	if !target.NoReplication {
		controller, err = c.admin.ActiveController(t.Context())
		require.NoError(t, err)
	}
	nodes, err := c.Nodes(t.Context())
	require.NoError(t, err)
	require.Len(t, nodes, 3)
	for _, n := range nodes {
		require.Equal(t, cluster.Running, n.State)
		require.Regexp(t, `^127\.0\.0\.1:\d+$`, n.Address)
		require.True(t, answers(t, n), "node %d answers as soon as Open returns", n.ID)
		c.brokers = append(c.brokers, admin.Broker{ID: n.ID, Address: n.Address})
		if n.ID != controller {
			c.victim = n
		}
	}
	described, err := c.admin.Describe(t.Context())
	require.NoError(t, err)
	for i := range described.Brokers {
		described.Brokers[i].Rack = ""
	}
	require.ElementsMatch(t, described.Brokers, c.brokers)
	return c
}

type fault struct {
	action cluster.Action
	state  cluster.State
	undo   cluster.Action
}

func (c *trial) undergo(t *testing.T, f fault) {
	ctx, id := t.Context(), c.victim.ID
	if !c.target.Can(f.action) {
		require.Error(t, c.Do(ctx, f.action, id))
		require.True(t, answers(t, c.victim))
		return
	}
	require.NoError(t, c.Do(ctx, f.action, id))
	require.Equal(t, f.state, c.state(t))
	if f.action == cluster.Isolate {
		c.awaitFencing(t)
	}
	require.Equal(t, f.action == cluster.Isolate, answers(t, c.victim), "only an isolated node still answers clients")
	require.NoError(t, c.Check(ctx), "a planned fault is no crash")
	require.ErrorContains(t, c.Do(ctx, cluster.Pause, id), "it is "+string(f.state))

	require.NoError(t, c.Do(ctx, f.undo, id))
	require.Equal(t, cluster.Running, c.state(t))
	var ids []int32
	for _, b := range c.brokers {
		ids = append(ids, b.ID)
	}
	require.NoError(t, await.Until(ctx, patience, func(ctx context.Context) error { return c.admin.Healthy(ctx, ids) }))
	require.NoError(t, c.Do(ctx, cluster.Heal, id), "healing a running node does nothing")
	require.True(t, answers(t, c.victim))
}

// awaitFencing waits until another broker no longer lists the victim.
func (c *trial) awaitFencing(t *testing.T) {
	others := slices.DeleteFunc(c.Connection().Bootstrap, func(address string) bool { return address == c.victim.Address })
	other := connect(t, others[0]).SeedBrokers()[0]
	require.NoError(t, await.Until(t.Context(), patience, func(ctx context.Context) error {
		response, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, other)
		if err == nil && slices.ContainsFunc(response.Brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == c.victim.ID }) {
			err = fmt.Errorf("node %d is not fenced", c.victim.ID)
		}
		return err
	}))
}

func (c *trial) dieUnplanned(t *testing.T, crash func(*testing.T, cluster.Node)) {
	crash(t, c.now(t))
	require.Eventually(t, func() bool { return c.Check(t.Context()) != nil }, patience, 20*time.Millisecond)
	require.Regexp(t, fmt.Sprintf(`node %d died unplanned \(.+\)\. The end of its log:\n +\S`, c.victim.ID), c.Check(t.Context()).Error())
	require.Equal(t, cluster.Crashed, c.state(t))
	require.NoError(t, c.Do(t.Context(), cluster.Heal, c.victim.ID))
	require.NoError(t, c.Check(t.Context()))
}

func (c *trial) now(t *testing.T) cluster.Node {
	nodes, err := c.Nodes(t.Context())
	require.NoError(t, err)
	return nodes[slices.IndexFunc(nodes, func(n cluster.Node) bool { return n.ID == c.victim.ID })]
}

func (c *trial) state(t *testing.T) cluster.State { return c.now(t).State }

func (c *trial) write(t *testing.T, value string) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	client := connect(t, c.victim.Address)
	defer client.Close()
	_, err := kadm.NewClient(client).CreateTopic(ctx, 1, 3, nil, topic)
	require.NoError(t, err)
	producer := connect(t, c.victim.Address, kgo.UnknownTopicRetries(-1))
	defer producer.Close()
	require.NoError(t, producer.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
}

func (c *trial) read(t *testing.T) string {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	client := connect(t, c.victim.Address, kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond))
	defer client.Close()
	fetches := client.PollFetches(ctx)
	require.NoError(t, fetches.Err())
	require.Len(t, fetches.Records(), 1)
	return string(fetches.Records()[0].Value)
}

func connect(t *testing.T, address string, options ...kgo.Opt) *kgo.Client {
	client, err := franz.NewClient(driver.Connection{Bootstrap: []string{address}}, options...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// answers asks on a new connection. Only a paused node uses up the time.
func answers(t *testing.T, n cluster.Node) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	client := connect(t, n.Address)
	defer client.Close()
	_, err := client.SeedBrokers()[0].Request(ctx, kmsg.NewPtrApiVersionsRequest())
	return err == nil
}
