package chaos

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/chaos/shrink"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/run"
)

// ReproFile is the scenario with the fewest faults that a search has seen fail.
const ReproFile = "repro.yaml"

// Search shrinks the faults of a scenario that fails, in further rounds of the same run.
type Search struct {
	Scenario *scenario.Scenario
	// For is how long that may take.
	For  time.Duration
	Note func(string)
	// Folder must be set before the run begins.
	Folder *runfolder.Folder

	found *shrink.Finding
	err   error
}

// Follow returns what a job's Then must be, for its failure to be shrunk.
func (s *Search) Follow() func(runfolder.Result) *run.Job {
	return run.Chain(func(first runfolder.Result, play func(*run.Job) (runfolder.Result, bool)) {
		if first.Outcome != check.Fail {
			return
		}
		failed := shrink.Played{Scenario: s.Scenario, Result: first}
		s.found = &shrink.Finding{First: failed, Smallest: failed}
		s.save()
		s.Note(fmt.Sprintf("shrinking the %d faults for up to %v", len(failed.Faults), s.For))
		shrink.Work{
			Examine: s.examine, Save: s.save, For: s.For,
			Shows: func(p shrink.Played) bool {
				return p.Result.Outcome == check.Fail && slices.ContainsFunc(unmet(p.Result), func(name string) bool { return slices.Contains(unmet(first), name) })
			},
			Play: func(variant string, round *scenario.Scenario) (shrink.Played, bool) {
				job := plan(round, []string{first.Client}, 1)[0]
				job.Variant, job.Round, job.KeepsCluster = variant, true, true
				result, goOn := play(&job)
				return shrink.Played{Scenario: round, Result: result}, goOn && result.Outcome != check.Error // The next would break too, as on a store that is not empty.
			},
		}.On(s.found)
	})
}

func unmet(r runfolder.Result) (names []string) {
	for _, c := range r.Checks {
		if !c.Held {
			names = append(names, c.Name)
		}
	}
	return names
}

// examine dates a failure by its cause or, without one, by its first record. One with neither, as of app.check, gets the load's start.
func (s *Search) examine(p shrink.Played) ([]shrink.Strike, time.Duration) {
	evidence, err := s.Folder.Evidence(p.Result)
	if err != nil {
		s.err = err
		return nil, 0
	}
	y := fates.Count(evidence)
	strikes := shrink.Strikes(p, evidence)
	if len(y.Causes) > 0 {
		return strikes, y.Causes[0].Start
	}
	for _, count := range unmet(p.Result) {
		if ids := y.Records[count]; ids != nil && !ids.IsEmpty() {
			return strikes, y.Due(int64(ids.Minimum()))
		}
	}
	return strikes, y.Began
}

func (s *Search) save() {
	s.err = cmp.Or(s.err, keepAs(ReproFile, s.found.Smallest.Scenario, s.Folder))
}

// Summarise prints what is left of the faults, if the scenario failed.
func (s *Search) Summarise(out io.Writer) {
	switch {
	case s.err != nil:
		fmt.Fprintln(out, "\nThe smaller scenario could not be saved:", s.err)
	case s.found != nil:
		fmt.Fprintf(out, "\n%s\n", s.found.Outcome(s.Folder.Path(ReproFile)))
		const mostListed = 8
		if lines := scenario.FaultLines(s.found.Smallest.Faults); len(lines) > 0 && len(lines) <= mostListed {
			fmt.Fprintln(out, "  -", strings.Join(lines, "\n  - "))
		}
	}
}
