package compare

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

// timed has n repetitions of group/kill, with a wait of about so many ms, and some metrics that never change.
func timed(n int, wait float64, others int) *runfolder.Folder {
	var results []runfolder.Result
	for i := range n {
		r := repetitions("pass")[0]
		r.Metrics = map[string]check.Metric{"wait": {Value: wait * (1 + float64(i)/1000), Unit: "ms", Better: "lower"}}
		for other := range others {
			r.Metrics[fmt.Sprint("x", other)] = check.Metric{Value: float64(i), Unit: "ms", Better: "lower"}
		}
		results = append(results, r)
	}
	return runOf(kafka, results...)
}

func editWait(f *runfolder.Folder, edit func(*check.Metric)) *runfolder.Folder {
	for _, r := range f.Results[1:] {
		m := r.Metrics["wait"]
		edit(&m)
		r.Metrics["wait"] = m
	}
	return f
}

func TestSpeed(t *testing.T) {
	rate := func(m *check.Metric) { m.Better = "higher" }
	constant := func(value float64) func(*check.Metric) { return func(m *check.Metric) { m.Value = value } }
	for name, tc := range map[string]struct {
		base, next *runfolder.Folder
		verdict    Verdict
	}{
		"unchanged":             {timed(4, 5, 0), timed(4, 5, 0), Unclear},
		"slower":                {timed(4, 5, 0), timed(4, 10, 0), Slower},
		"faster":                {timed(4, 10, 0), timed(4, 5, 0), Faster},
		"a lower rate":          {editWait(timed(4, 10, 0), rate), editWait(timed(4, 5, 0), rate), Slower},
		"below the effect":      {timed(9, 100, 0), timed(9, 119, 0), Small},
		"above the effect":      {timed(9, 100, 0), timed(9, 121, 0), Slower},
		"three a side":          {timed(3, 5, 0), timed(3, 50, 0), TooFew},
		"unequal sizes":         {timed(2, 5, 0), timed(10, 50, 0), Slower},
		"too few for 7 metrics": {timed(5, 5, 6), timed(5, 50, 6), TooFew},
		"enough for 6 metrics":  {timed(5, 5, 5), timed(5, 50, 5), Slower},
		"from zero, all tied":   {timed(5, 0, 0), editWait(timed(5, 1, 0), constant(1)), Slower},
		"all equal":             {timed(5, 0, 0), timed(6, 0, 0), Unclear},
		"another unit":          {timed(4, 5, 0), editWait(timed(4, 5000, 0), func(m *check.Metric) { m.Unit = "µs" }), Unmatched},
		"a new metric":          {runOf(kafka, repetitions("pass")...), timed(4, 5, 0), Unmatched},
		"on another target":     {timed(4, 5, 0), runOf(kfake, repetitions("pass")...), Unmatched},
	} {
		t.Run(name, func(t *testing.T) {
			c := compared(t, tc.base, tc.next, defaults)
			require.Equal(t, tc.verdict, c.Speed.Metrics[0].Verdict)
			require.Equal(t, tc.verdict == Slower, c.Outcome == check.Fail)
		})
	}
}

func TestASlowdownWhileTheCPUWasStolenIsInconclusive(t *testing.T) {
	// The last repetitions lose a share of their CPU time.
	losing := func(wait float64, repetitions int, share float64) *runfolder.Folder {
		run := timed(10, wait, 0)
		for i := range repetitions {
			run.Results[len(run.Results)-1-i].Steal = share
		}
		return run
	}
	for name, tc := range map[string]struct {
		base, next *runfolder.Folder
		verdict    Verdict
		outcome    check.Outcome
	}{
		"throughout":          {timed(10, 5, 0), losing(10, 10, 0.2), Stolen, check.Inconclusive},
		"all but two":         {timed(10, 5, 0), losing(10, 8, 0.2), Stolen, check.Inconclusive},
		"three were calm":     {timed(10, 5, 0), losing(10, 7, 0.2), Slower, check.Fail},
		"a little":            {timed(10, 5, 0), losing(10, 10, 0.04), Slower, check.Fail},
		"on both sides alike": {losing(5, 10, 0.2), losing(10, 10, 0.2), Slower, check.Fail},
		"only in the base":    {losing(5, 10, 0.2), timed(10, 10, 0), Slower, check.Fail},
		"no slowdown":         {timed(10, 5, 0), losing(5, 10, 0.2), Unclear, check.Pass},
		"no true gain":        {losing(10, 10, 0.2), timed(10, 5, 0), Uneven, check.Pass},
	} {
		c := compared(t, tc.base, tc.next, defaults)
		require.Equal(t, tc.verdict, c.Speed.Metrics[0].Verdict, name)
		require.Equal(t, tc.outcome, c.Outcome, name)
		require.Equal(t, tc.verdict == Stolen, strings.Contains(c.Summary, "gave its CPU to others"), name)
		require.Equal(t, tc.verdict == Stolen, strings.Contains(c.Speed.row(c.Speed.Metrics[0]).Label, "(20%, from 0%)"), name)
	}
	require.Equal(t, check.Pass, compared(t, timed(10, 5, 0), losing(10, 10, 0.2), knowing(t, "experiment: group, metric: wait")).Outcome)
}

func TestAMetricThatWentMissingFailsTheGate(t *testing.T) {
	base, withoutX0 := timed(4, 5, 1), timed(4, 5, 0)
	c := compared(t, base, withoutX0, defaults)
	require.Equal(t, check.Fail, c.Outcome)
	require.Contains(t, c.Summary, "1 lost")
	require.Equal(t, check.Fail, compared(t, base, withoutX0, knowing(t, "experiment: group, metric: x0")).Outcome)
	require.Equal(t, check.Pass, compared(t, base, withoutX0, knowing(t, "experiment: group, metric: x0, absent: true")).Outcome)

	delete(base.Results[1].Metrics, "x0")
	require.Equal(t, check.Pass, compared(t, base, withoutX0, defaults).Outcome, "it came and went in the base")
}

func TestAnExperimentThatWentMissingFailsTheSpeedGateAlone(t *testing.T) {
	for words, accepting := range map[string]string{"skip": "outcome: skip", "": "outcome: missing"} {
		base, next := timed(4, 5, 0), runOf(kafka, repetitions(words)...)
		require.Equal(t, check.Fail, compared(t, base, next, Options{Gate: GateSpeed}).Outcome)
		options := knowing(t, "experiment: group, "+accepting)
		require.Equal(t, check.Pass, compared(t, base, next, options).Outcome)
		options.Gate = GateSpeed
		require.Contains(t, compared(t, base, next, options).Summary, "1 lost (1 accepted)")
	}
}

func TestTheBestRepetitionMustMoveToo(t *testing.T) {
	// The 8th best of these is 10, and the 9th far worse.
	steady := []float64{9, 9.1, 9.2, 9.3, 9.4, 9.5, 9.6, 10, 14, 15}
	from := func(best float64) []float64 { return []float64{best, 20, 21, 22, 23, 24, 25, 26, 27, 28} }
	rates := []float64{110, 109, 108, 107, 106, 105, 104, 100, 70, 60}
	upTo := func(best float64) []float64 { return []float64{best, 50, 49, 48, 47, 46, 45, 44, 43, 42} }
	for _, tc := range []struct {
		better     string
		base, next []float64
		verdict    Verdict
	}{
		{"lower", steady, from(10.9), Uneven},
		{"lower", steady, from(11), Slower},
		{"lower", from(10.9), steady, Uneven},
		{"lower", from(11.2), steady, Faster},
		{"higher", rates, upTo(91), Uneven},
		{"higher", rates, upTo(90), Slower},
		{"higher", upTo(91), rates, Uneven},
		{"higher", upTo(90), rates, Faster},
	} {
		measured := func(values []float64) *runfolder.Folder {
			return editWait(timed(len(values), 0, 0), func(m *check.Metric) { m.Better, m.Value, values = tc.better, values[0], values[1:] })
		}
		c := compared(t, measured(tc.base), measured(tc.next), defaults)
		require.Equal(t, tc.verdict, c.Speed.Metrics[0].Verdict, tc)
		require.Equal(t, tc.verdict == Slower, c.Outcome == check.Fail, tc)
		require.Equal(t, tc.verdict == Uneven, strings.Contains(c.Summary, "1 uneven"), tc)
	}
}

func TestTooFewShowsTheChangeAndWhatIsNeeded(t *testing.T) {
	c := compared(t, timed(1, 5, 55), timed(1, 10, 55), defaults)
	require.InDelta(t, 100, *c.Speed.Metrics[0].Percent, 1e-9)
	require.Contains(t, c.Summary, "too few repetitions to gate 56 metrics (that needs --repeat 7 on both sides)")
	require.Equal(t, check.Pass, compared(t, timed(6, 5, 55), timed(6, 10, 55), defaults).Outcome)
	require.Equal(t, check.Fail, compared(t, timed(7, 5, 55), timed(7, 10, 55), defaults).Outcome)
}

func TestUnlikeConditionsAreFlaggedAndNotGated(t *testing.T) {
	for _, tc := range []struct {
		unlike string
		change func(*runfolder.Run)
	}{
		{"machine", func(r *runfolder.Run) { r.Machine.Cores = 4 }},
		{"machine", func(r *runfolder.Run) { r.Machine.CPU = "another" }},
		{"machine", func(r *runfolder.Run) { r.Machine.MemoryBytes *= 2 }},
		{"timers", func(r *runfolder.Run) { r.Target.Timers = cluster.Stock }},
		{"backend", func(r *runfolder.Run) { r.Target = docker }},
		{"cluster", func(r *runfolder.Run) { r.Target.Bootstrap = []string{"127.0.0.1:1"} }},
		{"security protocol", func(r *runfolder.Run) { r.Target.Protocol = "SSL" }},
		{"topology", func(r *runfolder.Run) { r.Target.Topologies = []cluster.Topology{cluster.Split} }},
		{"broker setting a.b", func(r *runfolder.Run) { r.Target.Settings = map[string]string{"a.b": "1"} }},
		{"", func(r *runfolder.Run) { r.Machine.MemoryBytes += 4096 }},
		{"", func(r *runfolder.Run) { r.Machine.Kernel = "next" }},
		{"", func(r *runfolder.Run) { r.Target.Version = "4.2.0" }},
		{"", func(r *runfolder.Run) { r.Versions = map[string]string{"franz-go": "v2"} }},
	} {
		next := timed(4, 10, 0)
		tc.change(&next.Run)
		c := compared(t, timed(4, 5, 0), next, defaults)
		require.Equal(t, tc.unlike, c.Speed.Unlike)
		require.Equal(t, Slower, c.Speed.Metrics[0].Verdict)
		require.Equal(t, tc.unlike == "", c.Outcome == check.Fail, tc.unlike)
	}
}

func TestEachGateIgnoresTheOther(t *testing.T) {
	slower, different := timed(4, 10, 0), timed(4, 5, 0)
	different.Results[0].Outcome = check.Fail
	broken := timed(4, 5, 0)
	broken.State = runfolder.Broken
	outcome := func(base, next *runfolder.Folder, gate Gate) check.Outcome {
		return compared(t, base, next, Options{Gate: gate, MinEffect: 20}).Outcome
	}
	require.Equal(t, check.Fail, outcome(timed(4, 5, 0), slower, GateSpeed))
	require.Equal(t, check.Pass, outcome(timed(4, 5, 0), slower, GateBehaviour))
	require.Equal(t, check.Fail, outcome(timed(4, 5, 0), different, GateBehaviour))
	require.Equal(t, check.Pass, outcome(timed(4, 5, 0), different, GateSpeed))
	require.Equal(t, check.Pass, outcome(broken, different, GateSpeed))
}

func TestStatisticsGiveKnownNumbers(t *testing.T) {
	require.InDelta(t, 2.0/70, mannWhitney(newSample([]float64{1, 2, 3, 4}), newSample([]float64{5, 6, 7, 8})), 1e-12)
	require.InDelta(t, 4.0/70, mannWhitney(newSample([]float64{1, 2, 3, 5}), newSample([]float64{4, 6, 7, 8})), 1e-12)
	require.InDeltaSlice(t, []float64{0.03, 0.06, 0.06, 0.02}, holm([]float64{0.01, 0.04, 0.03, 0.005}), 1e-12)
	for metrics, needed := range map[int]int{0: 4, 1: 4, 2: 5, 6: 5, 23: 6, 85: 7, 321: 8, 1215: 9, 4618: 10, 4619: 11} {
		require.Equal(t, needed, repetitionsNeeded(metrics), metrics)
	}
	tied, other := newSample([]float64{1, 1, 1, 1, 1, 1, 2}), newSample([]float64{1, 2, 3})
	require.InDelta(t, mannWhitney(tied, other), mannWhitney(other, tied), 1e-12)
}

// noisy has so many cells of four metrics, all drawn from one wide distribution.
func noisy(random *rand.Rand, cells, repeat int) *runfolder.Folder {
	run := runOf(kafka)
	for cell := range cells {
		for _, r := range slices.Repeat(repetitions("pass:lost=0"), repeat) {
			r.Params, r.Metrics = map[string]string{"cell": fmt.Sprint(cell)}, map[string]check.Metric{}
			for _, name := range []string{"a", "b", "c", "d"} {
				r.Metrics[name] = check.Metric{Value: random.ExpFloat64(), Unit: "ms", Better: "lower"}
			}
			run.Results = append(run.Results, r)
		}
	}
	return run
}

// Uncorrected, 40 metrics would raise an alarm in most of these comparisons.
func TestNoiseAloneSeldomFailsTheGate(t *testing.T) {
	random, alarms := rand.New(rand.NewPCG(1, 2)), 0
	for range 100 {
		if compared(t, noisy(random, 10, 10), noisy(random, 10, 10), defaults).Outcome != check.Pass {
			alarms++
		}
	}
	require.LessOrEqual(t, alarms, 5)
}

// BenchmarkCompare takes a large nightly run, and ten times that.
func BenchmarkCompare(b *testing.B) {
	for _, size := range [][2]int{{200, 10}, {2000, 10}, {200, 100}} {
		b.Run(fmt.Sprintf("%d cells of %d", size[0], size[1]), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			base, next := noisy(random, size[0], size[1]), noisy(random, size[0], size[1])
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, compared(b, base, next, defaults).WriteHTML(io.Discard))
			}
		})
	}
}
