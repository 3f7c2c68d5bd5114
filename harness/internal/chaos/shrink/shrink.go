// Package shrink looks for the fewest and shortest faults with which a scenario still fails.
package shrink

import (
	"fmt"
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

// On shrinks a finding, and then counts how often it recurs.
func (w Work) On(f *Finding) {
	const replays = 5 // If there is time.
	t := &trials{Work: w, began: time.Now(), last: f.First, name: "smaller", until: w.For * 3 / 4}
	s := shrinker{smallest: t.last.Scenario, try: t.recurs, suspects: func() []faults.Fault { return suspects(w.Examine(f.Smallest)) }}
	s.run(func() { f.Smallest = t.last; w.Save() })

	// The replays get the rest of the time, unless the run has ended.
	t.name, t.until, t.over = "check", w.For, t.ended
	t.judged, t.last = 0, f.Smallest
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
	t.ended, t.over = !goOn, !goOn
	if !goOn || !p.Judged() {
		return false
	}
	t.judged++
	if !t.Shows(p) {
		return false
	}
	t.last = p
	return true
}
