package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

func TestNewBrokersAreWarmedUntilTheyAreSteadyAndMeetTheGoal(t *testing.T) {
	booted, goals := cluster.Target{Disposable: true}, []Goal{{Percentile: "p99", Limit: 20 * time.Millisecond}}
	for name, c := range map[string]struct {
		target                 cluster.Target
		goals                  []Goal
		coldRounds, wantRounds int
		lost                   float64
		wantNote               string
	}{
		"until they do":                        {target: booted, goals: goals, coldRounds: 7, wantRounds: 8, wantNote: "warming"},
		"but not for ever":                     {target: booted, goals: goals, coldRounds: 1000, wantRounds: 48, wantNote: "may be cold"},
		"a loss is the finding":                {target: booted, goals: goals, coldRounds: 2, lost: 1, wantRounds: 1},
		"until the median has stopped falling": {target: booted, coldRounds: 2, wantRounds: 6},
		"never on another cluster":             {target: cluster.Target{Attached: true}, goals: goals, coldRounds: 2},
	} {
		t.Run(name, func(t *testing.T) {
			rounds, note, goOn := 0, "", false
			runTrial := func(*lab.T, Workload) (figures, map[string]time.Duration) {
				p99 := time.Millisecond
				if rounds++; rounds <= c.coldRounds {
					p99 = time.Second
				}
				return figures{lost: c.lost}, map[string]time.Duration{"publish_p99": p99, "publish_p50": time.Second >> min(rounds, 3)}
			}
			ctx, environment := t.Context(), &env.Env{Usage: new(env.Usage), OpenCluster: &env.OpenCluster{Target: c.target}, Note: func(text string) { note = text }}
			require.NoError(t, attempt.Run(ctx, attempt.Options{Env: environment, Dir: t.TempDir(), Cleanup: ctx}, func(a *attempt.Attempt) {
				brokers := &warmer{atMost: MostWarming}
				goOn = brokers.warm((*lab.T)(a), Workload{Goals: c.goals, FindMax: true}, runTrial)
				brokers.warm((*lab.T)(a), Workload{Goals: c.goals, FindMax: true}, runTrial)
			}))
			require.Equal(t, c.wantRounds, rounds, "and none for a second search")
			require.Equal(t, c.lost == 0, goOn)
			require.Contains(t, note, c.wantNote)
		})
	}
}
