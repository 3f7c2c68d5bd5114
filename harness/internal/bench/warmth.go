package bench

import (
	"fmt"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/lab"
)

// Java compiles a method after some thousands of calls, so it is requests that warm a broker, and not bytes.
const (
	warmingRate  = 4000
	warmingBytes = 100
	warmingRound = 15 * time.Second
	mostWarming  = 4 * time.Minute
)

// warmth remembers the cluster that a run's searches have warmed. They run one at a time.
type warmth struct{ warmed *env.OpenCluster }

// warm loads brokers that the lab has just booted, until they meet the latency goals. Cold, they miss them at
// any rate, and the search would sink to rates that never warm them. It is false if this load ends the search.
func (b *warmth) warm(t *lab.T, w Workload, runTrial trialRunner) (goOn bool) {
	r := attempt.Env(t)
	if len(w.Goals) == 0 || !r.Target.Disposable || r.Target.InProcess || b.warmed == r.OpenCluster {
		return true
	}
	b.warmed = r.OpenCluster
	r.Note(fmt.Sprintf("warming the new brokers until they meet --slo, for at most %v", mostWarming))
	w.Rate, w.Duration, w.WarmUp, w.Producer.Linger = warmingRate, warmingRound, 0, 0
	w.Size, w.Payload = min(w.Size, warmingBytes), nil
	for round := range int(mostWarming / warmingRound) {
		f, latencies := runTrial(t.Case(fmt.Sprint("warming-", round+1)), w)
		if f.endsASearch() || holds(f, latencies, w.limits()) {
			return !f.endsASearch()
		}
	}
	cold := fmt.Sprintf("After %v of warming the new brokers still missed --slo, so they may be cold, or too many for this machine.", mostWarming)
	r.Note(cold)
	noteCaveat(t, cold)
	return true
}
