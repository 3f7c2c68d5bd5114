package bench

import (
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/lab"
)

// Java compiles a method after some thousands of calls, so it is requests that warm a broker, and not bytes.
const (
	warmingRate  = 4000
	warmingBytes = 100
	warmingRound = 5 * time.Second
	// MostWarming is the default of --warm-brokers.
	MostWarming = 4 * time.Minute
)

// warmer remembers the cluster that a run has warmed. Its cells run one at a time.
type warmer struct {
	atMost time.Duration
	warmed *env.OpenCluster
}

// warm loads brokers that the lab has just booted, until their latency has stopped falling and meets a search's goals.
// Cold, they make the first cell look worst, and a search sink to rates that never warm them.
// It is false if this load failed, which then gives the verdict.
func (wr *warmer) warm(t *lab.T, w Workload, runTrial trialRunner) (goOn bool) {
	r := attempt.Env(t)
	if wr.atMost == 0 || !r.Target.Disposable || r.Target.InProcess || wr.warmed == r.OpenCluster {
		return true
	}
	wr.warmed = r.OpenCluster
	r.Note(fmt.Sprintf("warming the new brokers until they are steady, for at most %v (--warm-brokers)", wr.atMost))
	searches := w.FindMax && len(w.Goals) > 0 && w.Transaction == 0
	w.Rate, w.Duration, w.Records, w.WarmUp, w.Backlog, w.Producer.Linger = warmingRate, warmingRound, 0, 0, 0, 0
	w.Size, w.Payload, w.Samples, w.Topics, w.Partitions = min(w.Size, warmingBytes), nil, nil, 1, min(w.Partitions, 12)
	w.FindMax = true // Each round then deletes its topic, as a search's trial does.
	if w.Transaction > 0 {
		w.Transaction = max(w.Transaction, warmingRate/10) // A producer commits one at a time.
	}
	// The brokers are the lab's own, so this load is none of what --max-bytes allows.
	unlimited := *r
	unlimited.Budget = &env.Budget{Limit: math.MaxInt64}
	defer r.Bytes.Store(0)
	t = (*lab.T)((*attempt.Attempt)(t).With(&unlimited))
	var medians []time.Duration
	for round := 0; time.Duration(round)*warmingRound < wr.atMost; round++ {
		f, latencies := runTrial(t.Case(fmt.Sprint("warming-", round+1)), w)
		if f.endsASearch() {
			return false
		}
		medians = append(medians, latencies[publish+"_p50"])
		if hasSettled(medians) && (!searches || holds(f, latencies, w.limits())) {
			return true
		}
	}
	cold := fmt.Sprintf("After %v of warming the new brokers were not steady, or still missed --slo, so they may be cold, or too many for this machine.", wr.atMost)
	r.Note(cold)
	noteCaveat(t, cold)
	return true
}

// hasSettled is true once the last three rounds have not bettered the best before them by a tenth. One alone may be noise.
func hasSettled(medians []time.Duration) bool {
	const rounds, gain = 3, 0.1
	before := len(medians) - rounds
	return before > 0 && float64(slices.Min(medians[before:])) > (1-gain)*float64(slices.Min(medians[:before]))
}
