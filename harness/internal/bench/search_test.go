package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/lab"
)

func TestColdBrokersAreSuspectedOnlyIfTheGoalKeptTheRateLow(t *testing.T) {
	for name, c := range map[string]struct {
		slow      func(trial int, rate float64) bool
		suspected bool
	}{
		"slow at the first rate": {func(_ int, rate float64) bool { return rate >= firstRate }, true},
		"slow at a high rate":    {func(_ int, rate float64) bool { return rate > 10*firstRate }, false},
		"one pause":              {func(trial int, _ float64) bool { return trial == 1 }, false},
	} {
		t.Run(name, func(t *testing.T) {
			trials, dir := 0, t.TempDir()
			runTrial := func(_ *lab.T, w Workload) (figures, map[string]time.Duration) {
				p99 := time.Millisecond
				if trials++; c.slow(trials, w.Rate) {
					p99 = time.Second
				}
				return figures{offered: w.Rate, limitReached: oneIf(w.Rate > 100*firstRate)}, map[string]time.Duration{"publish_p99": p99}
			}
			ctx, environment := t.Context(), &env.Env{Usage: new(env.Usage), OpenCluster: &env.OpenCluster{Target: cluster.Target{Attached: true}}, Note: func(string) {}}
			require.NoError(t, attempt.Run(ctx, attempt.Options{Env: environment, Dir: dir, Cleanup: ctx}, func(a *attempt.Attempt) {
				search((*lab.T)(a), Workload{Goals: []Goal{{Percentile: "p99", Limit: 20 * time.Millisecond}}}, runTrial)
			}))
			var said string
			for event, err := range historyfile.Read(evidence.HistoryPath(dir)) {
				require.NoError(t, err)
				said += fmt.Sprint(event)
			}
			require.Equal(t, c.suspected, strings.Contains(said, "Only the latency goal"))
		})
	}
}

func TestASearchTriesNoRateThatFillsATransactionTooSlowly(t *testing.T) {
	w := Workload{Topics: 1, Producers: 1, Transaction: 100, Goals: []Goal{{Limit: 100 * time.Millisecond}}}
	var tried []float64
	findRate(200, w.lowestUsefulRate(), func(rate float64, _ bool) outcome { tried = append(tried, rate); return missed })
	require.Equal(t, []float64{2000, 2000}, tried)
}
