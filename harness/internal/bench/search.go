package bench

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/lab"
)

const (
	searchMark = "searching"

	firstRate, lowestRate = 4000, 10
	// A search steps by stride until it has a rate on either side, and ends once they are within precision.
	stride, precision = 4, 1.1
	// A confirmation that does not hold is followed by one at that share of its rate.
	retreat = 0.8
)

// outcome is what one trial tells a search.
type outcome int

const (
	held outcome = iota
	missed
	// final ends the search, as a loss does: it is the finding.
	final
)

// findRate ends on the trial that gives the verdict: the confirmation, or the one that made it give up.
func findRate(start, lowest float64, try func(rate float64, confirming bool) outcome) {
	var low, high float64
	for rate := max(start, lowest); low == 0 || high == 0 || high > precision*low; {
		result := try(rate, false)
		if result == missed && high == 0 {
			// The first miss bounds all that follows, and may be a cold broker or one pause.
			result = try(rate, false)
		}
		switch {
		case result == final, result == missed && rate <= lowest:
			return
		case result == held:
			low = rate
		default:
			high = rate
		}
		switch {
		case high == 0:
			rate = twoDigits(low * stride)
		case low == 0:
			rate = max(twoDigits(high/stride), lowest)
		default:
			rate = twoDigits(math.Sqrt(low * high))
		}
		if rate == low || rate == high {
			break
		}
	}
	for try(low, true) == missed && low > lowest {
		low = max(twoDigits(low*retreat), lowest)
	}
}

func twoDigits(rate float64) float64 {
	rate, _ = strconv.ParseFloat(strconv.FormatFloat(rate, 'g', 2, 64), 64)
	return rate
}

func holds(f figures, latencies, limits map[string]time.Duration) bool {
	for metric, limit := range limits {
		if latencies[metric] > limit {
			return false
		}
	}
	return f.intact() && f.keptUp() && f.limitReached == 0
}

func (f *figures) endsASearch() bool { return !f.intact() || f.limitReached == 1 }

// lowestUsefulRate fills each transaction within half of every latency goal. Below it, a lower rate makes the latency worse.
func (w *Workload) lowestUsefulRate() float64 {
	lowest := float64(lowestRate)
	for _, goal := range w.Goals {
		lowest = max(lowest, twoDigits(2*w.recordsInTransactions()/goal.Limit.Seconds()))
	}
	return lowest
}

// whyNot is for a trial that did not hold.
func whyNot(f figures) string {
	switch {
	case !f.intact():
		return "records failed, or were lost"
	case f.limitReached == 1:
		return "it reached --max-bytes"
	case !f.keptUp():
		return "the backlog grew"
	}
	return "it missed --slo"
}

func search(t *lab.T, w Workload, runTrial trialRunner) {
	t.Mark(searchMark)
	trials, note := 0, attempt.Env(t).Note
	var last, highestHeld, lowestMissed figures
	var missedRate float64
	lowest := w.lowestUsefulRate()
	findRate(cmp.Or(w.Rate, firstRate), lowest, func(rate float64, confirming bool) outcome {
		trials++
		t, w, kind := t.Case(fmt.Sprint("trial-", trials)), w, "trial"
		w.Rate = rate
		if confirming {
			w.Duration, kind = w.Confirm, "confirmation"
		}
		f, latencies := runTrial(t, w)
		ok := holds(f, latencies, w.limits())
		t.Measure("trial_rate", f.rate())
		t.Measure("trial_p99_seconds", max(latencies[publish+"_p99"], latencies[endToEnd+"_p99"]).Seconds())
		t.Measure("trial_held", oneIf(ok))
		said := "did not hold: " + whyNot(f)
		if ok {
			said = "held"
		}
		note(fmt.Sprintf("%s at %s records/s: %s", kind, rounded(rate), said))
		last = f
		switch {
		case f.endsASearch():
			return final
		case ok:
			highestHeld = f
			if rate >= missedRate {
				lowestMissed = figures{} // A first miss is tried again, and this one held.
			}
			return held
		default:
			lowestMissed, missedRate = f, rate
			return missed
		}
	})
	if last.limitReached == 1 && highestHeld.offered > 0 {
		noteCaveat(t, fmt.Sprintf("A trial held at %s records/s, which is not confirmed.", rounded(highestHeld.offered)))
	}
	if !last.endsASearch() && lowestMissed.offered > 0 && missedRate <= firstRate && lowestMissed.keptUp() && !attempt.Env(t).Target.Disposable {
		noteCaveat(t, "Only the latency goal bounded this search, at a low rate. Brokers that have had little load since they started are slow at any rate; "+
			"if these are such, give them a few minutes of `bench --rate 4k --linger 0`, and search again.")
	}
	if lowest > lowestRate && highestHeld.offered == 0 && !last.endsASearch() {
		noteCaveat(t, fmt.Sprintf("Below %s records/s, filling a transaction would take over half of --slo, so no lower rate was tried. Lower --transaction.", rounded(lowest)))
	}
	if limit := bottleneck(lowestMissed); limit != "" && lowestMissed.offered > last.offered {
		noteCaveat(t, fmt.Sprintf("At %s records/s, %s", rounded(lowestMissed.offered), limit))
	}
}
