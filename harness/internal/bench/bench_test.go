package bench

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func pairsOf(text string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		pairs[name] = value
	}
	return pairs
}

func requestFor(flags string) Request {
	request := Request{Values: map[string]Given{}}
	request.Override(pairsOf(flags))
	return request
}

func cellsOf(flags string) ([]Cell, error) { return requestFor(flags).Cells() }

func TestAFlagDropsWhatContradictsItInTheFiles(t *testing.T) {
	over := func(file, flags string) ([]Cell, error) {
		request := Request{Values: map[string]Given{}, Payload: make([]byte, 100)}
		for name, text := range pairsOf(file) {
			request.Values[name] = Given{Text: text, Place: "file"}
		}
		request.Override(pairsOf(flags))
		return request.Cells()
	}
	for _, c := range []struct {
		file, flags, param string
		want               []bool
	}{
		{"duration=1m", "records=5", "duration", []bool{false}},
		{"size=100", "size=100,200", "payload", []bool{true, false}},
		{"size=100", "random=1", "payload", []bool{false}},
		{"size=100", "pool=9", "payload", []bool{false}},
	} {
		cells, err := over(c.file, c.flags)
		require.NoError(t, err, c.flags)
		var has []bool
		for _, cell := range cells {
			has = append(has, cell.Params[c.param] != "")
		}
		require.Equal(t, c.want, has, c.flags)
	}
	for _, inFile := range []string{"on", "off"} {
		cells, err := over("idempotence="+inFile, "acks=1,all")
		require.NoError(t, err)
		require.Equal(t, []string{"off", inFile}, []string{cells[0].Params["idempotence"], cells[1].Params["idempotence"]})
	}

	_, err := over("size=200", "")
	require.ErrorContains(t, err, "make them equal", "a file that contradicts itself")
	_, err = over("", "acks=1 idempotence=on")
	require.ErrorContains(t, err, "--idempotence: idempotence needs acks=all", "flags that contradict each other")
}

func TestASweepIsEveryCombinationOnce(t *testing.T) {
	cells, err := cellsOf("linger=0,500us,0s acks=1,ALL,-1 rate=50k size=1KB")
	require.NoError(t, err)
	var variants []string
	for _, c := range cells {
		variants = append(variants, c.Variant+" "+c.Params["idempotence"])
		require.Equal(t, []string{"50000", "1000", "10s", "5s"}, []string{c.Params["rate"], c.Params["size"], c.Params["duration"], c.Params["warmup"]})
	}
	require.Equal(t, []string{"acks=1 linger=0s off", "acks=1 linger=500us off", "acks=all linger=0s on", "acks=all linger=500us on"}, variants)
}

func TestEveryParameterReadsBackAsItself(t *testing.T) {
	cells, err := cellsOf("records=1.5M keys=zipf:1k backlog=all rate=0.5 replicas=2 random=0.25 linger=1.5s")
	require.NoError(t, err)
	var flags []string
	for name, text := range cells[0].Params {
		flags = append(flags, name+"="+text)
	}
	again, err := cellsOf(strings.Join(flags, " "))
	require.NoError(t, err)
	require.Equal(t, cells, again)
	require.EqualValues(t, 1_500_000, again[0].Records)
}

func TestBadSettingsNameTheRemedy(t *testing.T) {
	for flags, message := range map[string]string{
		"rate=0": "or max", "rate=NaN": "records a second", "rate=1,000": "a comma separates", "records=1,000": "takes no list",
		"records=1.5": "whole number", "linger=5": "with its unit", "size=8": "from 16 bytes", "keys=zipf": "zipf:N", "acks=2": "0, 1, all",
		"client=sarama": "batch, franz-go, librdkafka", "records=5 duration=1s": "leave one of them out", "backlog=1MB consumers=0": "needs consumers",
		"producers=4096": "the limit is 4096", "acks=1 idempotence=on": "needs acks=all", "confirm=1s": "--find-max", "pool=1M size=1MB": "1 GiB",
		"rate=1,2,3,4,5,6,7 size=21,22,23,24,25,26,27 topics=1,2,3,4,5,6": "256 combinations",
	} {
		_, err := cellsOf(flags)
		require.ErrorContains(t, err, message, flags)
	}
}

func TestGoals(t *testing.T) {
	goals, err := ParseGoals([]string{"P99 = 20ms", "publish_p99=5ms", "e2e_p99.9=1s"})
	require.NoError(t, err)
	w := Workload{Goals: goals, Consumers: 1}
	require.Equal(t, map[string]time.Duration{"publish_p99": 5e6, "e2e_p99": 20e6, "e2e_p999": 1e9}, w.limits())
	w = Workload{Goals: goals[:1]}
	require.Equal(t, map[string]time.Duration{"publish_p99": 20e6}, w.limits())
	for _, bad := range []string{"p98=1ms", "p99=20", "p99", "read_p99=1s"} {
		_, err := ParseGoals([]string{bad})
		require.ErrorContains(t, err, bad)
	}
}

func TestASearchEndsOnAConfirmedRateJustBelowTheLimit(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit, cold := 20*float64(int(1)<<random.IntN(20))*(1+random.Float64()), random.IntN(2) == 0
		// Some clusters take for a moment what they cannot take for long.
		lasting, trials := limit*[]float64{1, 0.7}[random.IntN(2)], 0
		var last float64
		var confirmed bool
		findRate(firstRate, lowestRate, func(rate float64, confirming bool) outcome {
			trials++
			last, confirmed = rate, confirming && rate <= lasting
			if rate > limit || confirming && !confirmed || cold && trials == 1 {
				return missed
			}
			return held
		})
		require.True(t, confirmed, "seed %d", seed)
		require.Greater(t, last, lasting*0.75, "seed %d", seed)
		require.Less(t, trials, 20, "seed %d", seed)
	}
}

func TestASearchGivesUp(t *testing.T) {
	var tried []float64
	findRate(firstRate, lowestRate, func(rate float64, _ bool) outcome { tried = append(tried, rate); return missed })
	require.Equal(t, []float64{4000, 4000, 1000, 250, 62, 16, 10}, tried)
	tried = nil
	findRate(firstRate, lowestRate, func(rate float64, _ bool) outcome { tried = append(tried, rate); return final })
	require.Len(t, tried, 1)
}

func TestOnlyABacklogThatKeepsGrowingGrows(t *testing.T) {
	for _, seconds := range []int{3, 3600} {
		rate := func(backlog func(at float64) float64) float64 {
			var g growth
			for at := time.Duration(0); at < time.Duration(seconds)*time.Second; at += lookInterval {
				g.add(sample{at, int64(backlog(at.Seconds()))})
			}
			require.LessOrEqual(t, len(g.troughs), mostTroughs)
			return g.rate()
		}
		require.InEpsilon(t, 1000, rate(func(at float64) float64 { return 1000 * at }), 0.01)
		require.Zero(t, rate(func(float64) float64 { return 1e6 }))
		require.Zero(t, rate(func(at float64) float64 { return 1e6 * max(at-float64(seconds)+0.5, 0) }), "a pause at the very end")
	}
}

func TestCaveats(t *testing.T) {
	for want, f := range map[string]figures{
		"":                                       {offered: 100, acked: 100, seconds: 1, generatorBusy: 1},
		"offered 100 records/s and achieved 50":  {offered: 100, acked: 50, seconds: 1, unsent: 50},
		"The generator was the bottleneck: a pr": {acked: 50, seconds: 1, generatorBusy: 0.95},
		"The generator was the bottleneck: it u": {acked: 50, seconds: 1, labBusy: 0.95},
		"The backlog grew by 20":                 {offered: 100, acked: 100, seconds: 1, backlogGrowth: 20},
		"This machine was the bottleneck":        {acked: 50, seconds: 1, machineBusy: 0.95},
	} {
		said := strings.Join(caveats(f), " ")
		require.Contains(t, said, want)
		require.Equal(t, want == "", said == "")
	}
}

func TestACaveatOfEveryTrialIsSaidOnce(t *testing.T) {
	events := []history.Event{
		{Type: history.Caveat, Text: "Topics shared clients."}, {Type: history.Caveat, Text: "There is a gap."}, {Type: history.Caveat, Text: "Topics shared clients."},
		{Type: history.Measure, Name: "acked_records", Value: 1}, {Type: history.Mark, Name: figuresMark},
	}
	var v check.Verdict
	judge(check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}, nil).Optional(), &v)
	require.Equal(t, "Topics shared clients. There is a gap.", v.Reason)
}
