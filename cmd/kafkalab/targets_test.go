package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type probed struct {
	Producing []struct {
		Name      string
		Supported bool
	}
	TopicSettings []struct {
		Name     string
		OnCreate struct{ Result string } `json:"on_create"`
		OnChange struct{ Result string } `json:"on_change"`
	} `json:"topic_settings"`
	Experiments []struct {
		Name, Reason string
		Runs         bool
	}
}

// findings is "ability=true", and "setting=on creation/on change".
func (p probed) findings() []string {
	var findings []string
	for _, a := range p.Producing {
		findings = append(findings, a.Name+"="+map[bool]string{true: "yes", false: "no"}[a.Supported])
	}
	for _, s := range p.TopicSettings {
		findings = append(findings, s.Name+"="+s.OnCreate.Result+"/"+s.OnChange.Result)
	}
	return findings
}

// Each experiment passes, or skips quoting the target. The probe foretells
// which, and nothing is left behind.
func TestTargetsThatDiffer(t *testing.T) {
	const passes, compaction = "", "compaction/latest-per-key"
	for name, c := range map[string]struct {
		start    func(*testing.T) *double
		skips    map[string]string
		findings []string
	}{
		"Confluent Cloud": {likeConfluentCloud,
			map[string]string{"order/repartition": passes, compaction: "accepted min.cleanable.dirty.ratio=0.01, and reports min.cleanable.dirty.ratio=0.5"},
			[]string{"min.cleanable.dirty.ratio=ignored/ignored", "segment.bytes=refused/accepted", "transactions=yes"}},
		"MSK Serverless": {likeMSKServerless,
			map[string]string{"order/per-key": passes, compaction: `The broker says: "only cleanup.policy`},
			[]string{"cleanup.policy=accepted/refused", "segment.ms=refused/refused"}},
		"Redpanda": {func(t *testing.T) *double { return likeRedpanda(t, 3) },
			map[string]string{"order/per-key": passes, compaction: "accepted segment.ms=1000, and reports segment.ms=600000"},
			[]string{"min.insync.replicas=ignored/accepted"}},
		"Redpanda with two brokers": {func(t *testing.T) *double { return likeRedpanda(t, 2) },
			map[string]string{"order/per-key": passes, "replication/acks": "needs 3 brokers, and the target has 2"}, nil},
		"Event Hubs": {likeEventHubs,
			map[string]string{
				"order/per-key": passes, "delivery/commit-after": passes,
				"order/repartition": "does not list CreatePartitions", compaction: "does not list DescribeConfigs",
			},
			[]string{"transactions=no", "idempotence=no", "cleanup.policy=unconfirmed/refused"}},
		"AutoMQ": {likeAutoMQ,
			map[string]string{"order/per-key": passes, "replication/acks": "accepted a topic with 3 replicas, and reports 1"}, nil},
		"WarpStream": {likeWarpStream,
			map[string]string{"order/repartition": passes, "group/fan-out": passes, "replication/batching": "3 replicas, and reports 1"}, nil},
		"Aiven's free tier": {func(t *testing.T) *double { return newDouble(t).withQuota(5, 2) },
			map[string]string{
				"delivery/commit-before": passes, "order/per-key": "allows 5 topics of 2 partitions",
				"replication/follower-kill": "--faults FILE", compaction: "log.cleaner.backoff.ms=3600000",
			}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, d := newUser(t), c.start(t)
			args := []string{"run", "--out", "out"}
			for experiment := range c.skips {
				args = append(args, experiment)
			}
			u.run(0, d.args(args...)...)
			results := u.stored("out").Results
			require.Len(t, results, 2*len(c.skips))
			for _, r := range results {
				require.Equal(t, map[bool]string{true: "pass", false: "skip"}[c.skips[r.Experiment] == passes], r.Outcome, "%+v", r)
				require.Contains(t, r.Reason, c.skips[r.Experiment])
			}

			var probe probed
			require.NoError(t, json.Unmarshal([]byte(u.run(0, d.args("probe", "--format", "json")...).stdout.String()), &probe))
			require.Subset(t, probe.findings(), c.findings)
			require.Len(t, probe.Experiments, len(catalogue))
			for _, e := range probe.Experiments {
				if reason, ran := c.skips[e.Name]; ran {
					require.Equal(t, reason == passes, e.Runs, e.Name)
					require.Contains(t, e.Reason, reason)
				}
			}
			require.Empty(t, d.holds())
		})
	}
}

// answerAll gives every partition of a request one error code, which may be zero.
func answerAll(request *kmsg.ProduceRequest, code int16) kmsg.Response {
	response, topic := request.ResponseKind().(*kmsg.ProduceResponse), request.Topics[0]
	response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic.Topic, TopicID: topic.TopicID}}
	for _, p := range topic.Partitions {
		response.Topics[0].Partitions = append(response.Topics[0].Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition, ErrorCode: code})
	}
	return response
}

// losingRecords acknowledges, and stores nothing.
func (d *double) losingRecords() *double {
	on(d, kmsg.Produce, func(request *kmsg.ProduceRequest) kmsg.Response { return answerAll(request, 0) })
	return d
}

func TestARunThatSkipsEverythingIsNotAPass(t *testing.T) {
	require.Contains(t, newUser(t).run(2, "run", "replication/acks", "--backend", "kfake").stderr.String(), "nothing ran")
}

func TestOnlyWhatAManifestNamesIsDeleted(t *testing.T) {
	u, d := newUser(t), newDouble(t)
	var brokerChanges int
	d.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		d.KeepControl()
		if slices.Contains([]kmsg.Key{kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.UpdateFeatures}, kmsg.Key(request.Key())) {
			brokerChanges++
		}
		return nil, nil, false
	})
	run := u.midRun(d.args("--topic-prefix", "team.")...)
	ours := d.holds()
	id := u.stored("out").ID
	for _, name := range ours {
		require.True(t, strings.HasPrefix(name, "team."+id+"-"), name)
	}
	theirs := []string{"kafkalab-orders", "team." + id + "-not-ours"}
	for _, name := range theirs {
		require.NoError(t, d.CreateTopic(name, 1, nil))
	}
	require.Contains(t, u.run(0, d.args("clean")...).stderr.String(), "1 runs that are still going")

	require.NoError(t, run.cmd.Process.Kill())
	_ = run.cmd.Wait()
	left := d.holds()
	require.Greater(t, len(left), len(theirs))
	require.Contains(t, u.run(0, newDouble(t).args("clean")...).stdout.String(), "nothing to clean")
	require.Contains(t, u.run(0, d.args("clean", "--dry-run")...).stdout.String(), "would delete group team."+id)
	require.ElementsMatch(t, left, d.holds())

	u.run(0, d.args("clean")...)
	require.ElementsMatch(t, theirs, d.holds())
	require.Contains(t, u.run(0, d.args("clean")...).stdout.String(), "nothing to clean")
	d.Close()
	require.Zero(t, brokerChanges)
}

func TestCtrlCCleansTheTarget(t *testing.T) {
	u, d := newUser(t), newDouble(t)
	run := u.midRun(d.args()...)
	require.NoError(t, run.cmd.Process.Signal(os.Interrupt))
	run.exits(3)
	require.Empty(t, d.holds())
}

func TestWhatCannotBeDeletedIsReportedAndKeptForClean(t *testing.T) {
	u, d := newUser(t), newDouble(t)
	allow := make(chan struct{})
	on(d, kmsg.DeleteTopics, func(request *kmsg.DeleteTopicsRequest) kmsg.Response {
		select {
		case <-allow:
			return nil
		default:
			response := request.ResponseKind().(*kmsg.DeleteTopicsResponse)
			response.Topics = []kmsg.DeleteTopicsResponseTopic{{Topic: request.Topics[0].Topic, ErrorCode: kerr.TopicDeletionDisabled.Code}}
			return response
		}
	})
	require.Contains(t, u.run(2, d.args("run", "order/per-key", "--client", "franz-go")...).stderr.String(), "`kafkalab clean`")
	close(allow)
	u.run(0, d.args("clean")...)
	require.Empty(t, d.holds())
}
