package hunt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
)

// finding is a round that failed, and the work on it.
type finding struct {
	first, smallest played
	// after is how long the search took.
	after time.Duration
	// recurred and replayed count fresh rounds of the smallest schedule. The one by which it was chosen would flatter it.
	recurred, replayed int
}

// shrinker looks for a smaller schedule with the same kind of finding. A round is not deterministic, so one that passes proves little.
type shrinker struct {
	// try plays a schedule, and tells if the finding recurred. It is false for good once the time is up.
	try func(*scenario.Scenario) bool
	// suspects has the faults that struck when the finding last recurred, the likeliest cause first.
	suspects func() []faults.Fault
	smallest *scenario.Scenario
}

const (
	// tries is how often a schedule must pass to be given up.
	tries = 2
	// repeats is how often a fault on requests strikes at least, in a smaller schedule: which request it gets is a matter of luck.
	repeats = 8
	// replays is how many rounds measure the result, if there is time.
	replays = 5
)

func (h *Hunt) shrink() {
	if h.Shrink == 0 {
		return
	}
	h.Note(fmt.Sprintf("%s has a finding; shrinking its %d faults for up to %v", h.found.first.result.Variant, len(h.found.first.Faults), h.Shrink))
	sought := slices.DeleteFunc(slices.Clone(h.found.first.result.Findings), func(f check.Finding) bool { return slices.Contains(h.KeepGoing, f.Kind) })
	t := &trials{Hunt: h, sought: sought, began: time.Now(), last: h.found.first, name: "smaller", until: h.Shrink * 3 / 4}
	s := shrinker{
		smallest: t.last.Scenario, try: t.recurs,
		suspects: func() []faults.Fault {
			return suspects(h.strikesIn(h.found.smallest), h.storyOf(h.found.smallest).moment)
		},
	}
	s.run(func() { h.found.smallest = t.last; h.save() })

	t.name, t.until, t.over, t.judged, t.last = "check", h.Shrink, t.ended, 0, h.found.smallest
	for range replays {
		if t.recurs(s.smallest) {
			h.found.smallest = t.last
			h.found.recurred++
		}
	}
	h.found.replayed = t.judged
	h.save()
}

// trials are the rounds that are played for a finding.
type trials struct {
	*Hunt
	sought []check.Finding
	name   string
	began  time.Time
	until  time.Duration
	// over means that the time is up, and ended that the run is.
	over, ended    bool
	number, judged int
	// last is the latest round that showed the finding.
	last played
}

func (t *trials) recurs(round *scenario.Scenario) bool {
	// A round that shows the finding may have to wait as long as the last did, as for a client that is stuck.
	waits := time.Duration(t.last.result.Seconds*float64(time.Second)) - t.last.Duration
	if t.over = t.over || time.Since(t.began)+round.Duration+waits > t.until; t.over {
		return false
	}
	t.number++
	p, goOn := t.play(fmt.Sprint(t.name, " ", t.number), round)
	if t.ended, t.over = !goOn, !goOn; !goOn || !p.judged() {
		return false
	}
	if t.judged++; !sameKind(t.sought, p.result.Findings) {
		return false
	}
	t.last = p
	return true
}

func sameKind(first, again []check.Finding) bool {
	return slices.ContainsFunc(first, func(a check.Finding) bool {
		return slices.ContainsFunc(again, func(b check.Finding) bool { return a.Kind == b.Kind })
	})
}

// suspects ranks the faults that struck by how near they were to a moment. One that began well after it comes last.
func suspects(strikes []strike, moment time.Duration) (ranked []faults.Fault) {
	const laterWeighs = 3
	distance := func(s strike) time.Duration { return max(moment-s.to, laterWeighs*(s.from-moment), 0) }
	// A move of partitions counts as missed if it was not seen to end, and may still have begun.
	strikes = slices.DeleteFunc(strikes, func(s strike) bool { return !s.hit && s.Who != "" })
	slices.SortStableFunc(strikes, func(a, b strike) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.to-a.from, b.to-b.from))
	})
	for _, s := range strikes {
		ranked = append(ranked, s.Fault)
	}
	return ranked
}

// run calls improved after each step forward.
func (s *shrinker) run(improved func()) {
	adopt := func(list []faults.Fault, recurs func(*scenario.Scenario) bool) bool {
		candidate := withFaults(s.smallest, list)
		if !recurs(candidate) {
			return false
		}
		s.smallest = candidate
		improved()
		return true
	}
	once := func(round *scenario.Scenario) bool {
		return slices.ContainsFunc(make([]int, tries), func(int) bool { return s.try(round) })
	}
	always := func(round *scenario.Scenario) bool {
		return !slices.ContainsFunc(make([]int, tries), func(int) bool { return !s.try(round) })
	}

	if len(s.smallest.Faults) == 0 || adopt(nil, s.try) {
		return
	}
	// The few likeliest causes are often enough. Then take out ever smaller parts of what is left, the unlikeliest first.
	ranked := repeated(s.suspects())
	for n := 1; n < len(ranked); n *= 3 {
		if adopt(ranked[:n], once) {
			break
		}
	}
	ranked = repeated(s.suspects())
	for part := len(ranked) / 2; part > 0; part /= 2 {
		recurs := once
		if part > 1 {
			recurs = s.try
		}
		for end := len(ranked); end > 0 && len(ranked) > part; end -= part {
			if rest := slices.Concat(ranked[:max(end-part, 0)], ranked[end:]); adopt(rest, recurs) {
				ranked = rest
			}
		}
	}
	// A shorter fault must not make the finding rare.
	for i := 0; i < len(s.smallest.Faults); {
		list := slices.Clone(s.smallest.Faults)
		if !halve(&list[i]) || !adopt(list, always) {
			i++
		}
	}
}

func repeated(list []faults.Fault) []faults.Fault {
	for i, f := range list {
		if f.Do.OnRequest {
			list[i].Times = max(f.Times, repeats)
		}
	}
	return list
}

// halve is false for a fault that is as short as is worth a try.
func halve(f *faults.Fault) bool {
	const shortest = 400 * time.Millisecond
	for _, length := range []*time.Duration{&f.For, &f.By} {
		if *length > shortest {
			*length = (*length / 2).Round(step)
			return true
		}
	}
	return false
}

// withFaults is a round that has only some faults, which begin as early and end as soon as their timing allows.
func withFaults(round *scenario.Scenario, list []faults.Fault) *scenario.Scenario {
	const lead, eachRequest = 500 * time.Millisecond, 300 * time.Millisecond
	smaller := *round
	smaller.Faults, smaller.Duration = slices.Clone(list), shortestRound/2
	slices.SortStableFunc(smaller.Faults, func(a, b faults.Fault) int { return cmp.Compare(a.At, b.At) })
	var earlier time.Duration
	for i := range smaller.Faults {
		f := &smaller.Faults[i]
		if i == 0 {
			earlier = max(f.At-lead, 0)
		}
		f.At -= earlier
		end := f.At + f.For + settling
		if f.Do.OnRequest {
			end += min(time.Duration(f.Times)*(f.By+eachRequest), shortestRound)
		}
		if f.When != "" {
			end += shortestRound / 2
		}
		smaller.Duration = max(smaller.Duration, end)
	}
	return &smaller
}

// roundsFor is how many a replay needs to show the finding 19 times in 20, at a cautious estimate of how often it recurs.
func (f *finding) roundsFor() int {
	const miss, most = 0.05, 20
	chance := (float64(f.recurred) + 0.5) / (float64(f.replayed) + 2)
	return min(int(math.Ceil(math.Log(miss)/math.Log(1-chance))), most)
}
