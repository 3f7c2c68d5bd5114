package hunt

import (
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/chaos/shrink"
)

// finding is a round that failed, after a search of some time.
type finding struct {
	shrink.Finding
	after time.Duration
}

func (h *Hunt) keep(p played, after time.Duration) {
	h.found = &finding{shrink.Finding{First: p, Smallest: p}, after}
	h.save()
}

func (h *Hunt) shrink() {
	if h.Shrink == 0 {
		return
	}
	first := h.found.First
	h.Note(fmt.Sprintf("%s has a finding; shrinking its %d faults for up to %v", first.Result.Variant, len(first.Faults), h.Shrink))
	sought := func(again check.Finding) bool {
		return h.endsTheSearch(again) && slices.ContainsFunc(first.Result.Findings, func(f check.Finding) bool { return h.endsTheSearch(f) && alike(f.Kind, again.Kind) })
	}
	shrink.Work{
		Play: h.play, Save: h.save, For: h.Shrink,
		Shows:   func(p played) bool { return slices.ContainsFunc(p.Result.Findings, sought) },
		Examine: func(p played) ([]shrink.Strike, time.Duration) { return h.strikesIn(p), h.storyOf(p).moment },
	}.On(&h.found.Finding)
}

func (h *Hunt) endsTheSearch(f check.Finding) bool { return !slices.Contains(h.KeepGoing, f.Kind) }

// alike is also true for the kinds that one transaction with the wrong outcome shows: which of them appears depends on what its producer does next.
func alike(a, b check.Anomaly) bool {
	wrongOutcome := []check.Anomaly{check.AbortedRead, check.ReadBeforeCommit, check.TornTransaction}
	return a == b || slices.Contains(wrongOutcome, a) && slices.Contains(wrongOutcome, b)
}

func (h *Hunt) strikesIn(p played) []shrink.Strike { return shrink.Strikes(p, h.evidenceOf(p)) }

// roundsFor is how many a replay needs to show the finding 19 times in 20, at a cautious estimate of how often it recurs.
func (f *finding) roundsFor() int {
	const miss, most = 0.05, 20
	chance := (float64(f.Recurred) + 0.5) / (float64(f.Replayed) + 2)
	return min(int(math.Ceil(math.Log(miss)/math.Log(1-chance))), most)
}
