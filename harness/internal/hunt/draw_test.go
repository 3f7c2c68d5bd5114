package hunt

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/chaos/shrink"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
)

func bundled(topology cluster.Topology) scenario.Cluster {
	return scenario.Cluster{Nodes: topology.Nodes(), Target: cluster.Target{
		Backend: "jvm", PeerProxy: true, Disposable: true, Actions: slices.Concat(cluster.Actions, cluster.Alterations),
		Settings: map[string]string{"broker.session.timeout.ms": "3000"},
	}}
}

func attached(protocol string, actions ...cluster.Action) scenario.Cluster {
	return scenario.Cluster{Nodes: cluster.Combined.Nodes(), Target: cluster.Target{Attached: true, Protocol: protocol, Actions: actions, NoFaults: "pass --faults"}}
}

func options(t require.TestingT, target scenario.Cluster, seed int64) Options {
	round, err := scenario.Read("", scenario.Overrides{})
	require.NoError(t, err)
	round.Hunt = &scenario.Hunt{Rounds: 1, Kafka: "4.1.2", BrokerSet: map[string]string{"num.io.threads": "4"}}
	round.Topic.Config = map[string]string{"min.insync.replicas": "1"}
	return Options{
		Round: round, Seed: seed, Target: target, Clients: []Client{{"java", "java"}, {"toy", "exec:./my toy: {x}"}},
		Workloads: []scenario.Workload{scenario.Queue, scenario.Transactions},
	}
}

func drawn(t *rapid.T, target scenario.Cluster) *scenario.Scenario {
	h, err := New(options(t, target, rapid.Int64().Draw(t, "seed")))
	require.NoError(t, err)
	n := rapid.IntRange(1, 1000).Draw(t, "round")
	require.Equal(t, h.Draw(n).Faults, h.Draw(n).Faults, "the seed alone decides")
	return h.Draw(n)
}

func TestARoundAndAnyPartOfItCanBeSavedAndReplayed(t *testing.T) {
	path := filepath.Join(t.TempDir(), ReproFile)
	rapid.Check(t, func(t *rapid.T) {
		target := rapid.SampledFrom([]scenario.Cluster{bundled(cluster.Split), bundled(cluster.Combined), attached("", cluster.Stop, cluster.Start), attached("SSL")}).Draw(t, "target")
		round := drawn(t, target)
		if rapid.Bool().Draw(t, "shrunk") {
			round = shrink.WithFaults(round, shrink.Repeated(slices.DeleteFunc(slices.Clone(round.Faults), func(faults.Fault) bool { return rapid.Bool().Draw(t, "out") })))
		}
		text, err := round.Text(".", *round.Seed)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, text, 0o600))
		again, err := scenario.Read(path, scenario.Overrides{})
		require.NoError(t, err, "%s", text)
		require.NoError(t, again.Fit(target, 0))
		assert.Equal(t, scenario.FaultLines(round.Faults), scenario.FaultLines(again.Faults))
		assert.Equal(t, []any{round.Hunt, round.Topic, round.Load, round.Duration, round.Seed}, []any{again.Hunt, again.Topic, again.Load, again.Duration, again.Seed})
	})
}

func TestTheDefaultMixStaysWithinWhatSafeSettingsSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		topology := rapid.SampledFrom([]cluster.Topology{cluster.Split, cluster.Combined}).Draw(t, "topology")
		for range 20 {
			losing, unclean := 0, 0
			for _, f := range drawn(t, bundled(topology)).Faults {
				if f.OnBrokers() && (f.Do.Action.Kills() || f.Do == faults.FillDisk) {
					unclean++
				}
				if losesData(f.Do) {
					losing++
					assert.LessOrEqual(t, len(f.Who.Nodes()), 1)
					assert.NotContains(t, []faults.Role{faults.Everyone, faults.Controller}, f.Who)
					assert.False(t, f.Do == faults.WipeDisk && topology == cluster.Combined)
				}
			}
			assert.False(t, losing > 0 && unclean > 1)
		}
	})
}

func TestSomeoneElsesClusterLosesOneBrokerInARoundAtMost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		round := drawn(t, attached("", cluster.Stop, cluster.Start, cluster.Pause, cluster.Resume))
		struck := slices.DeleteFunc(round.Faults, func(f faults.Fault) bool { return !f.OnBrokers() })
		require.LessOrEqual(t, len(struck), 1)
		for _, f := range struck {
			assert.Contains(t, []*faults.Kind{faults.Stop, faults.Pause}, f.Do)
			assert.LessOrEqual(t, len(f.Who.Nodes()), 1)
		}
	})
}

func TestEveryKindAndStateIsDrawn(t *testing.T) {
	o := options(t, bundled(cluster.Split), 1)
	h, err := New(o)
	require.NoError(t, err)
	seen := map[any]bool{}
	for n := range 500 {
		for _, f := range h.Draw(n + 1).Faults {
			seen[f.Do], seen[f.When] = true, true
		}
	}
	for _, kind := range Kinds() {
		assert.Equal(t, kind != faults.SkewClock && new(scenario.Scenario).Lacks(faults.Fault{Do: kind}, o.Target) == "", seen[kind], kind.Name)
	}
	for _, state := range faults.States {
		assert.True(t, seen[state], state)
	}
}

func TestAFaultThatTheTargetLacksIsRefusedByName(t *testing.T) {
	o := options(t, attached("SSL"), 1)
	o.Inject = []*faults.Kind{faults.Kill, faults.DelayRequest}
	_, err := New(o)
	assert.ErrorContains(t, err, "this target cannot have delay-request")
}

func TestAnOutagePassesToTheBrokersThatItSpared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target := bundled(cluster.Split)
		h, err := New(options(t, target, rapid.Int64().Draw(t, "seed")))
		require.NoError(t, err)
		list := h.Draw(slices.Index(themes, brokersTakeTurns) + 1).Faults
		require.GreaterOrEqual(t, len(list), 2)
		for i, f := range list[1:] {
			before := list[i]
			assert.ElementsMatch(t, target.BrokerIDs(), slices.Concat(before.Who.Nodes(), f.Who.Nodes()))
			assert.Less(t, f.At, before.At+before.For)
			assert.Greater(t, f.For, 3*time.Second, "longer than the brokers' session")
		}
	})
}
