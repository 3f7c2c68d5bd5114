package shrink

import (
	"cmp"
	"slices"
	"time"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
)

// WithFaults is a round that has only some faults, which begin as early and end as soon as their timing allows.
func WithFaults(round *scenario.Scenario, list []faults.Fault) *scenario.Scenario {
	const lead, eachRequest, shortest, longestRequests = 500 * time.Millisecond, 300 * time.Millisecond, 3 * time.Second, 6 * time.Second
	stateComes := 3 * time.Second
	if round.App != nil {
		stateComes += 5 * time.Second // An app may commit that seldom.
	}
	smaller := *round
	smaller.Faults, smaller.Duration = slices.Clone(list), shortest
	slices.SortStableFunc(smaller.Faults, func(a, b faults.Fault) int { return cmp.Compare(a.At, b.At) })
	var earlier time.Duration
	for i := range smaller.Faults {
		f := &smaller.Faults[i]
		if i == 0 {
			earlier = max(f.At-lead, 0)
		}
		f.At -= earlier
		end := f.At + f.For + scenario.Settling
		if f.Do.OnRequest {
			end += min(time.Duration(f.Times)*(f.By+eachRequest), longestRequests)
		}
		if f.When != "" {
			end += stateComes
		}
		smaller.Duration = max(smaller.Duration, end)
	}
	return &smaller
}

// Repeated lets each fault on requests strike several times, as which request it gets is a matter of luck. It changes the list.
func Repeated(list []faults.Fault) []faults.Fault {
	const repeats = 8
	for i, f := range list {
		if f.Do.OnRequest {
			list[i].Times = max(f.Times, repeats)
		}
	}
	return list
}
