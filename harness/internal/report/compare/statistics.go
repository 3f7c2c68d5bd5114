package compare

import (
	"cmp"
	"slices"

	"golang.org/x/perf/benchmath"
)

// alpha bounds the chance that any metric of a comparison is significant by luck.
const alpha = 0.05

// Sample is one metric's repetitions on one side. Single latencies are no
// samples: those of one attempt are correlated.
type Sample struct {
	Median float64 `json:"median"`
	// Values are in ascending order.
	Values []float64 `json:"values"`
	// Steal has the same repetitions' runfolder.Result.Steal.
	Steal *Sample `json:"steal,omitempty"`
}

func newSample(values []float64) *Sample {
	if len(values) == 0 {
		return nil
	}
	sample := benchmath.NewSample(values, &benchmath.DefaultThresholds)
	return &Sample{Median: benchmath.AssumeNothing.Summary(sample, 1-alpha).Center, Values: sample.Values}
}

// On two cores, a steal of 5% slowed awaited sends no more than runs differ anyway, and one of 20% doubled their time.
const harmlessSteal = 0.05

// lostMoreCPUThan says whether even the calmest quarter of the repetitions lost more CPU time than the other side's median did.
// Steal comes in bursts, so the repetitions between them still prove a slowdown.
func (s *Sample) lostMoreCPUThan(other *Sample) bool {
	return s.Steal.Values[(len(s.Steal.Values)-1)/4] > other.Steal.Median+harmlessSteal
}

// costs has the best repetition first, and is negated where higher is better.
func (s *Sample) costs(better string) []float64 {
	costs := slices.Clone(s.Values)
	if better == "higher" {
		slices.Reverse(costs)
		for i := range costs {
			costs[i] = -costs[i]
		}
	}
	return costs
}

// upperQuartile is by nearest rank: the 8th of 10.
func upperQuartile(sorted []float64) float64 { return sorted[(3*len(sorted)-1)/4] }

// mannWhitney is the two-sided p-value.
func mannWhitney(a, b *Sample) float64 {
	test := func(first, second *Sample) float64 {
		return benchmath.AssumeNothing.Compare(
			benchmath.NewSample(first.Values, &benchmath.DefaultThresholds),
			benchmath.NewSample(second.Values, &benchmath.DefaultThresholds)).P
	}
	p := test(a, b)
	if len(a.Values) != len(b.Values) {
		// With ties and unequal sizes, benchmath's answer depends on the order.
		p = max(p, test(b, a))
	}
	return min(p, 1)
}

// holm corrects p-values for being so many (Holm, 1979).
func holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	corrected, floor := make([]float64, len(ps)), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, ps[i]*float64(len(ps)-rank)))
		corrected[i] = floor
	}
	return corrected
}

// enough says whether samples of these sizes could show one changed metric among
// so many. The least p-value, for samples that do not overlap, is 2 / C(n1+n2, n1).
func enough(n1, n2, metrics int) bool {
	least := 2.0
	for i := 1; i <= n1; i++ {
		least *= float64(i) / float64(n2+i)
	}
	return least*float64(metrics) <= alpha
}

// repetitionsNeeded is the fewest a side that are enough.
func repetitionsNeeded(metrics int) int {
	n := 1
	for !enough(n, n, max(metrics, 1)) {
		n++
	}
	return n
}
