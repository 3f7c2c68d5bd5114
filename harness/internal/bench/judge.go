package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/latency"
)

func judge(e *check.Evidence, v *check.Verdict) {
	f, measured := lastFigures(e)
	for measure := range e.Events(history.Measure) {
		if name, cut := strings.CutPrefix(measure.Name, soFar); cut {
			measured = false // The last trial was cut short, so any figures are an earlier one's.
			v.CountSoFar(name, int(measure.Value))
		}
	}
	if workers := lastWorkers(e); workers != nil {
		f, measured = workers.pool(), workers.judge(e, v)
		if !measured && !f.intact() {
			judgeFates(e, v, f) // What the other workers have proven stands.
		}
	}
	v.Given("the load ran to its end", measured, true)
	if !measured {
		return
	}
	judgeFates(e, v, f)
	if f.limitReached == 1 {
		v.Given("the bytes written", strings.Join(append([]string{
			"the run reached that limit and stopped early, so its figures are up to then. Raise --max-bytes, or run less.",
		}, noted(e)...), " "), "within --max-bytes")
	}
	v.GivenAtLeast("records sent after the warm-up", int(f.acked+f.failed+f.unknown), 1)
	if f.acked == 0 {
		return
	}

	judgeRates(v, f)
	judgeCommits(v, f)
	noticed := judgeSurroundings(e, v, f)
	latencies := latenciesOf(e.Optional().Latency(publish), e.Optional().Latency(endToEnd))
	for metric, d := range latencies {
		v.Duration(metric, d)
	}
	limits := limitsIn(e)
	for _, metric := range slices.Sorted(maps.Keys(limits)) {
		v.ExpectThat(metric, latencies[metric] <= limits[metric], fmt.Sprint("at most ", limits[metric]), latencies[metric])
	}
	if _, searched := e.First(history.Mark, searchMark); searched {
		v.ExpectThat("backlog", f.keptUp(), "steady", fmt.Sprintf("%+.0f records/s, and %.0f unsent", f.backlogGrowth, f.unsent))
		if holds(f, latencies, limits) {
			v.Rate("max_rate", f.offered)
		}
	}
	v.Reason = strings.Join(slices.Concat(caveats(f), noticed, distinct(noted(e))), " ")
}

// judgeFates makes invariants of the fates: a run that was cut short by its limit still fails on them.
func judgeFates(e *check.Evidence, v *check.Verdict, f figures) {
	var firstError string
	for failure := range e.Events(history.ClientError) {
		firstError = ", such as: " + failure.Error
		break
	}
	none := func(name string, records float64, promised bool, example string) {
		v.Count(name, int(records))
		if records == 0 {
			example = ""
		}
		if promised {
			v.Checks = append(v.Checks, check.Check{Kind: check.Invariant, Name: name, Expected: "0", Observed: fmt.Sprintf("%.0f%s", records, example), Held: records == 0})
			v.Fact("any_"+name, records > 0)
		}
	}
	v.Count("acked", int(f.acked))
	v.Count("warm_up", int(f.warmUps))
	v.Count("unsent", int(f.unsent))
	none("failed", f.failed, true, firstError)
	none("unknown", f.unknown, true, firstError)
	if f.read == 1 {
		if unproven, found := e.First(history.Unproven, ""); found && (!f.pooled || f.lost == 0) {
			v.Given("what the consumers lack", unproven.Text, "to be proof of loss")
		} else {
			none("lost", f.lost, true, "")
		}
		none("corrupt", f.corrupt, true, "")
		// Without idempotence, a retry may do either.
		none("duplicated", f.duplicated, f.idempotent == 1, "")
		none("reordered", f.reordered, f.idempotent == 1, "")
	}
}

func judgeRates(v *check.Verdict, f figures) {
	v.Rate("rate", f.rate())
	v.Metric("throughput", check.Metric{Value: f.rate() * f.recordBytes / 1e6, Unit: "MB/s", Better: "higher"})
	if f.offered > 0 {
		v.Rate("offered_rate", f.offered)
	}
	perCPUSecond := func(name string, records, seconds float64) {
		if seconds > 0 {
			v.Metric(name, check.Metric{Value: records / seconds, Unit: "records/CPU s", Better: "higher"})
		}
	}
	perCPUSecond("records_per_cpu_second", f.acked, f.cpuSeconds)
	perCPUSecond("reads_per_cpu_second", f.drained, f.drainCPUSeconds)
	if f.drainSeconds > 0 {
		v.Rate("drain_rate", f.drained/f.drainSeconds)
		v.Duration("drain_time", durationOf(f.drainSeconds))
	}
	v.Count("generator_busy_percent", int(100*f.generatorBusy))
	v.Count("machine_busy_percent", int(100*f.machineBusy))
	if f.throttledSeconds > 0 {
		v.Count("throttled_ms", int(1000*f.throttledSeconds))
	}
}

func judgeCommits(v *check.Verdict, f figures) {
	if f.commits+f.failedCommits == 0 {
		return
	}
	v.Count("commits", int(f.commits))
	v.Count("failed_commits", int(f.failedCommits))
	v.Count("rebalances", int(f.revocations))
	if f.commits > 0 {
		v.Duration("commit_p50", durationOf(f.commitP50))
		v.Duration("commit_p99", durationOf(f.commitP99))
	}
}

// judgeSurroundings keeps what the lab measured beside the last trial, and returns a sentence for each thing that makes its figures doubtful.
func judgeSurroundings(e *check.Evidence, v *check.Verdict, f figures) (sentences []string) {
	last, trial := map[string]float64{}, ""
	for measure := range e.Events(history.Measure) {
		if measure.Case != trial {
			clear(last)
		}
		last[measure.Name], trial = measure.Value, measure.Case
	}
	if shrank := last[compressionRatio]; shrank > 0 {
		const suspicious = 20
		v.Metric(compressionRatio, check.Metric{Value: shrank, Unit: "to 1", Better: "higher"})
		if shrank > suspicious {
			sentences = append(sentences, fmt.Sprintf("The records shrank %.0f to 1, as values do that repeat within a batch. Real ones seldom do; give --samples with more than a batch holds.", shrank))
		}
	}
	if cores, measured := last[brokerCores]; measured {
		v.Metric("broker_cpu", check.Metric{Value: cores, Unit: "cores", Better: "lower"})
	}
	drift, measured := last[driftShare]
	if !measured {
		return sentences
	}
	if math.Abs(drift) > steady {
		v.Count("drifting", 1)
		figure := "rate"
		if f.offered > 0 {
			figure = "median latency"
		}
		sentences = append(sentences, fmt.Sprintf("It was still drifting: its %s changed by %+.0f%% from the first third of the run to the last. Raise --warmup.", figure, 100*drift))
	}
	if f.machineBusy > saturated && f.offered > 0 {
		v.Count("saturated", 1)
		sentences = append(sentences, fmt.Sprintf("The cores were %.0f%% busy, so the latency includes waiting for one.", 100*f.machineBusy))
	}
	return sentences
}

// latenciesOf names each percentile as its metric.
func latenciesOf(published, received *latency.Histogram) map[string]time.Duration {
	latencies := map[string]time.Duration{}
	for name, h := range map[string]*latency.Histogram{publish: published, endToEnd: received} {
		for _, p := range percentiles {
			if h.Count() > 0 {
				latencies[name+"_"+p.name] = h.Percentile(p.value)
			}
		}
	}
	return latencies
}

func limitsIn(e *check.Evidence) map[string]time.Duration {
	limits := map[string]time.Duration{}
	for timer := range e.Events(history.Timer) {
		if metric, isGoal := strings.CutPrefix(timer.Name, limitPrefix); isGoal {
			limits[metric] = timer.Duration
		}
	}
	return limits
}
