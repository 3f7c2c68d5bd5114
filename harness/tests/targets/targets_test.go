package targets

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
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
		start    func(*testing.T) *usertest.Double
		skips    map[string]string
		findings []string
	}{
		"three replicas only": {insistingOnThreeReplicas,
			map[string]string{"order/repartition": passes, compaction: "accepted min.cleanable.dirty.ratio=0.01, and reports min.cleanable.dirty.ratio=0.5"},
			[]string{"min.cleanable.dirty.ratio=ignored/ignored", "segment.bytes=refused/accepted", "transactions=yes"}},
		"few topic settings": {withFewTopicSettings,
			map[string]string{"order/per-key": passes, compaction: `The broker says: "only cleanup.policy`},
			[]string{"cleanup.policy=accepted/refused", "segment.ms=refused/refused"}},
		"odd replica counts": {func(t *testing.T) *usertest.Double { return withOddReplicaCounts(t, 3) },
			map[string]string{"order/per-key": passes, compaction: "accepted segment.ms=1000, and reports segment.ms=600000"},
			[]string{"min.insync.replicas=ignored/accepted"}},
		"odd replica counts, on two brokers": {func(t *testing.T) *usertest.Double { return withOddReplicaCounts(t, 2) },
			map[string]string{"order/per-key": passes, "replication/acks": "needs 3 brokers, and the target has 2"}, nil},
		"few APIs": {withFewAPIs,
			map[string]string{
				"order/per-key": passes, "delivery/commit-after": passes,
				"order/repartition": "does not list CreatePartitions", compaction: "does not list DescribeConfigs",
			},
			[]string{"transactions=no", "idempotence=no", "cleanup.policy=unconfirmed/refused"}},
		"one replica in silence": {makingOneReplica,
			map[string]string{"order/per-key": passes, "replication/acks": "accepted a topic with 3 replicas, and reports 1"}, nil},
		"no fixed leaders": {withoutFixedLeaders,
			map[string]string{"order/repartition": passes, "group/fan-out": passes, "replication/batching": "3 replicas, and reports 1"}, nil},
		"a small quota": {func(t *testing.T) *usertest.Double { return withQuota(usertest.NewDouble(t), 5, 2) },
			map[string]string{
				"delivery/commit-before": passes, "order/per-key": "allows 5 topics of 2 partitions",
				"replication/follower-kill": "--faults FILE", compaction: "log.cleaner.backoff.ms=3600000",
			}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, d := usertest.New(t), c.start(t)
			args := []string{"run", "--out", "out"}
			for experiment := range c.skips {
				args = append(args, experiment)
			}
			u.Run(0, d.Args(args...)...)
			results := u.Stored("out").Results
			require.Len(t, results, 2*len(c.skips))
			for _, r := range results {
				require.Equal(t, map[bool]string{true: "pass", false: "skip"}[c.skips[r.Experiment] == passes], r.Outcome, "%+v", r)
				require.Contains(t, r.Reason, c.skips[r.Experiment])
			}

			var probe probed
			require.NoError(t, json.Unmarshal([]byte(u.Run(0, d.Args("probe", "--format", "json")...).Stdout.String()), &probe))
			require.Subset(t, probe.findings(), c.findings)
			var catalogue []any
			require.NoError(t, json.Unmarshal([]byte(u.Run(0, "list", "--format", "json").Stdout.String()), &catalogue))
			require.Len(t, probe.Experiments, len(catalogue))
			for _, e := range probe.Experiments {
				if reason, ran := c.skips[e.Name]; ran {
					require.Equal(t, reason == passes, e.Runs, e.Name)
					require.Contains(t, e.Reason, reason)
				}
			}
			require.Empty(t, d.Holds())
		})
	}
}

func TestARunThatSkipsEverythingIsNotAPass(t *testing.T) {
	require.Contains(t, usertest.New(t).Run(2, "run", "replication/acks", "--backend", "kfake").Stderr.String(), "nothing ran")
}

func TestOnlyWhatAManifestNamesIsDeleted(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	var brokerChanges int
	d.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		d.KeepControl()
		if slices.Contains([]kmsg.Key{kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.UpdateFeatures}, kmsg.Key(request.Key())) {
			brokerChanges++
		}
		return nil, nil, false
	})
	run := u.MidRun(d.Args("--topic-prefix", "team.")...)
	ours := d.Holds()
	id := u.Stored("out").ID
	for _, name := range ours {
		require.True(t, strings.HasPrefix(name, "team."+id+"-"), name)
	}
	theirs := []string{"kafkalab-orders", "team." + id + "-not-ours"}
	for _, name := range theirs {
		require.NoError(t, d.CreateTopic(name, 1, nil))
	}
	require.Contains(t, u.Run(0, d.Args("clean")...).Stderr.String(), "1 runs that are still going")

	require.NoError(t, run.Cmd.Process.Kill())
	_ = run.Cmd.Wait()
	left := d.Holds()
	require.Greater(t, len(left), len(theirs))
	require.Contains(t, u.Run(0, usertest.NewDouble(t).Args("clean")...).Stdout.String(), "nothing to clean")
	require.Contains(t, u.Run(0, d.Args("clean", "--dry-run")...).Stdout.String(), "would delete group team."+id)
	require.ElementsMatch(t, left, d.Holds())

	u.Run(0, d.Args("clean")...)
	require.ElementsMatch(t, theirs, d.Holds())
	require.Contains(t, u.Run(0, d.Args("clean")...).Stdout.String(), "nothing to clean")
	d.Close()
	require.Zero(t, brokerChanges)
}

func TestCtrlCCleansTheTarget(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	run := u.MidRun(d.Args()...)
	require.NoError(t, run.Cmd.Process.Signal(os.Interrupt))
	run.Exits(3)
	require.Empty(t, d.Holds())
}

func TestWhatCannotBeDeletedIsReportedAndKeptForClean(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	allow := make(chan struct{})
	usertest.On(d, kmsg.DeleteTopics, func(request *kmsg.DeleteTopicsRequest) kmsg.Response {
		select {
		case <-allow:
			return nil
		default:
			response := request.ResponseKind().(*kmsg.DeleteTopicsResponse)
			response.Topics = []kmsg.DeleteTopicsResponseTopic{{Topic: request.Topics[0].Topic, ErrorCode: kerr.TopicDeletionDisabled.Code}}
			return response
		}
	})
	require.Contains(t, u.Run(2, d.Args("run", "order/per-key", "--client", "franz-go")...).Stderr.String(), "`kafkalab clean`")
	close(allow)
	u.Run(0, d.Args("clean")...)
	require.Empty(t, d.Holds())
}
