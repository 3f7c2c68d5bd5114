// Package shrink looks for the fewest and shortest faults with which a scenario still fails.
package shrink

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/faults"
)

// Played is a scenario and its result.
type Played struct {
	*scenario.Scenario
	Result runfolder.Result
}

// Judged is false for a round that proves nothing.
func (p Played) Judged() bool {
	return p.Result.Outcome == check.Pass || p.Result.Outcome == check.Fail
}

// Finding is a round that failed, and the work on it.
type Finding struct {
	First, Smallest Played
	// Recurred and Replayed count fresh rounds of the smallest schedule. The one by which it was chosen would flatter it.
	Recurred, Replayed int
}

// Work is what shrinking needs of a search.
type Work struct {
	// Play runs a round. It is false if the run has ended.
	Play func(variant string, round *scenario.Scenario) (Played, bool)
	// Shows tells whether a round has the finding.
	Shows func(Played) bool
	// Examine tells what became of a round's faults, and when its finding began.
	Examine func(Played) (strikes []Strike, moment time.Duration)
	// Save is called after each step forward, so that Ctrl-C loses nothing.
	Save func()
	// For is how long it may take.
	For time.Duration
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

// On shrinks a finding, and then counts how often it recurs.
func (w Work) On(f *Finding) {
	t := &trials{Work: w, began: time.Now(), last: f.First, name: "smaller", until: w.For * 3 / 4}
	s := shrinker{smallest: t.last.Scenario, try: t.recurs, suspects: func() []faults.Fault { return suspects(w.Examine(f.Smallest)) }}
	s.run(func() { f.Smallest = t.last; w.Save() })

	t.name, t.until, t.over, t.judged, t.last = "check", w.For, t.ended, 0, f.Smallest
	for range replays {
		if t.recurs(s.smallest) {
			f.Smallest = t.last
			f.Recurred++
		}
	}
	f.Replayed = t.judged
	w.Save()
}

// Outcome is two sentences on what is left of the faults, in a file.
func (f *Finding) Outcome(file string) string {
	left := fmt.Sprintf("%s has %d of the %s. ", file, len(f.Smallest.Faults), english.Plural(len(f.First.Faults), "fault", ""))
	if f.Replayed == 0 {
		return left + "How often it recurs was not measured."
	}
	return left + fmt.Sprintf("With them, it recurred in %d of %s.", f.Recurred, english.Plural(f.Replayed, "more round", ""))
}

// trials are the rounds that are played for a finding.
type trials struct {
	Work
	name  string
	began time.Time
	until time.Duration
	// over means that the time is up, and ended that the run is.
	over, ended    bool
	number, judged int
	// last is the latest round that showed the finding.
	last Played
}

func (t *trials) recurs(round *scenario.Scenario) bool {
	// A round that shows the finding may have to wait as long as the last did, as for a client that is stuck.
	waits := time.Duration(t.last.Result.Seconds*float64(time.Second)) - t.last.Duration
	if t.number == 0 {
		waits = min(waits, t.until/4) // The first round had many faults to get over.
	}
	if t.over = t.over || time.Since(t.began)+round.Duration+waits > t.until; t.over {
		return false
	}
	t.number++
	p, goOn := t.Play(fmt.Sprint(t.name, " ", t.number), round)
	if t.ended, t.over = !goOn, !goOn; !goOn || !p.Judged() {
		return false
	}
	if t.judged++; !t.Shows(p) {
		return false
	}
	t.last = p
	return true
}

// suspects ranks the faults that struck by how near they were to a moment. One that began well after it comes last.
func suspects(strikes []Strike, moment time.Duration) (ranked []faults.Fault) {
	const laterWeighs = 3
	distance := func(s Strike) time.Duration { return max(moment-s.to, laterWeighs*(s.from-moment), 0) }
	// A move of partitions counts as missed if it was not seen to end, and may still have begun.
	strikes = slices.DeleteFunc(strikes, func(s Strike) bool { return !s.Hit && s.Who != "" })
	slices.SortStableFunc(strikes, func(a, b Strike) int {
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
		candidate := WithFaults(s.smallest, list)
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
	ranked := Repeated(s.suspects())
	for n := 1; n < len(ranked); n *= 3 {
		if adopt(ranked[:n], once) {
			break
		}
	}
	ranked = Repeated(s.suspects())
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

// Repeated lets each fault on requests strike several times.
func Repeated(list []faults.Fault) []faults.Fault {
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
			*length = (*length / 2).Round(scenario.Step)
			return true
		}
	}
	return false
}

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
