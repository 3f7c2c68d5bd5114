package bench

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/latency"
)

func histogramsOf(e *check.Evidence) map[string]*latency.Histogram {
	return map[string]*latency.Histogram{publish: e.Latency(publish), endToEnd: e.Latency(endToEnd)}
}

func TestSharesTileTheWhole(t *testing.T) {
	for _, workers := range []string{"1", "3", "7", "256"} {
		cells, err := requestFor("rate=1M records=100003 keys=zipf:1e12 partitions=301 producers=10 consumers=5 workers=" + workers).Cells()
		require.NoError(t, err)
		whole := cells[0].Workload
		var next Part
		var sum Workload
		for i := range whole.Workers {
			share := whole.share(i)
			next.Shared, next.Phase = true, share.Part.Phase
			require.Equal(t, next, share.Part)
			require.Positive(t, min(share.Producers, share.Consumers, share.Partitions))
			next.FirstKey += share.Keys.Count
			next.FirstProducer += share.Producers
			next.FirstPartition += int32(share.Partitions)
			sum.Rate, sum.Records, sum.Consumers = sum.Rate+share.Rate, sum.Records+share.Records, sum.Consumers+share.Consumers
		}
		require.EqualValues(t, []any{uint64(1e12), whole.Producers, int32(301), int64(100003), whole.Consumers},
			[]any{next.FirstKey, next.FirstProducer, next.FirstPartition, sum.Records, sum.Consumers})
		require.InDelta(t, 1e6, sum.Rate, 1e-3)
	}
}

func TestEachWorkerNeedsAShare(t *testing.T) {
	for _, setting := range []string{"partitions", "keys", "records"} {
		_, err := requestFor("workers=4 " + setting + "=3").Cells()
		require.ErrorContains(t, err, "raise --"+setting)
	}
	cells, err := requestFor("workers=4").Cells()
	require.NoError(t, err)
	require.Subset(t, cells[0].Params, map[string]string{"workers": "4", "partitions": "8", "producers": "4", "consumers": "4"})
}

// One worker has few records and slow ones, so that no average of the workers' percentiles comes near.
func TestMergedPercentilesAreThoseOfThePooledSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	workers := []struct {
		samples int
		scale   time.Duration
	}{{900, time.Millisecond}, {400, 5 * time.Millisecond}, {20, time.Second}}
	var pooled []time.Duration
	var sources []latencySource
	var totals []*latency.Histogram
	for range workers {
		sources, totals = append(sources, newCumulative()), append(totals, latency.New())
	}
	merged := newSeries(sources)
	const seconds = 20
	for second := 1; second <= seconds; second++ {
		for i, w := range workers {
			for range w.samples {
				sample := time.Duration((1 + random.ExpFloat64()) * float64(w.scale))
				totals[i].Record(sample)
				pooled = append(pooled, sample)
			}
			if second < seconds && random.IntN(2) == 0 {
				continue // The line is lost.
			}
			log, err := logOf(totals[i], time.Now(), time.Second)
			require.NoError(t, err)
			line, err := (&workerReport{Latencies: map[string]string{publish: log}}).line()
			require.NoError(t, err)
			sources[i].(*cumulative).latest, err = latency.ReadLog(strings.NewReader(reportIn(strings.TrimSpace(line)).Latencies[publish]))
			require.NoError(t, err)
		}
		require.NoError(t, merged.collect(0, 0))
	}
	slices.Sort(pooled)
	require.EqualValues(t, len(pooled), merged.total.Count())
	for _, p := range percentiles {
		exact := pooled[int(math.Round(p.value/100*float64(len(pooled))))-1]
		require.InEpsilon(t, exact, merged.total.Percentile(p.value), 0.001, p.name)
	}
}

func TestAWorkerOfAnotherReleaseRefuses(t *testing.T) {
	err := Worker{Version: "v1"}.Run(t.Context(), []byte(`{"Format": 99, "Lab": "v9"}`))
	require.ErrorContains(t, err, "the image has kafkalab v1, which cannot work for kafkalab v9")
}
