package compare

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

var (
	kafka  = cluster.Target{Backend: "jvm", Product: "Apache Kafka", Version: "4.1.2", Timers: cluster.Fast}
	docker = cluster.Target{Backend: "docker", Product: "Apache Kafka", Version: "4.1.2", Timers: cluster.Fast}
	kfake  = cluster.Target{Backend: "kfake", Product: "kfake", Timers: cluster.Fast}

	defaults = Options{Gate: GateBoth, MinEffect: 20}
)

// anchor passes in every run, so that two runs always have something in common.
var anchor = runfolder.Result{Experiment: "order/anchor", Client: "franz-go", Verdict: check.Verdict{Outcome: check.Pass}}

func runOf(target cluster.Target, results ...runfolder.Result) *runfolder.Folder {
	return &runfolder.Folder{Dir: "run", Run: runfolder.Run{
		State: runfolder.Finished, Target: target, Machine: runfolder.Machine{Cores: 2, MemoryBytes: 8 << 30},
		Results: append([]runfolder.Result{anchor}, results...),
	}}
}

// repetitions of group/kill, from words such as "pass:lost=0 fail:lost=3:!lost skip".
// A part that begins with "!" is a check that did not hold.
func repetitions(words string) []runfolder.Result {
	var results []runfolder.Result
	for i, word := range strings.Fields(words) {
		parts := strings.Split(word, ":")
		r := runfolder.Result{Experiment: "group/kill", Client: "franz-go", Repetition: i + 1}
		r.Outcome, r.Reason = check.Outcome(parts[0]), "because of "+word
		for _, part := range parts[1:] {
			if name, value, isFact := strings.Cut(part, "="); isFact {
				r.Fact(name, value)
			} else {
				r.Checks = append(r.Checks, check.Check{Name: part[1:]})
			}
		}
		results = append(results, r)
	}
	return results
}

func compared(t testing.TB, base, next *runfolder.Folder, options Options) *Comparison {
	t.Helper()
	c, err := Runs(base, next, options)
	require.NoError(t, err)
	return c
}

func findings(c *Comparison) string {
	var found []string
	for _, d := range c.Behaviour.Cells {
		for _, f := range d.Findings {
			found = append(found, strings.TrimSpace(f.Fact+" "+f.label()))
		}
	}
	return strings.Join(found, ", ")
}

func TestBehaviour(t *testing.T) {
	for _, tc := range []struct {
		name, base, next string
		target           cluster.Target
		findings         string
		outcome          check.Outcome
	}{
		{"equal", "pass:a=0", "pass:a=0 pass:a=0", kafka, "", check.Pass},
		{"a fact changes", "pass:a=0:b=1", "pass:a=2:b=1", kfake, "a differs", check.Fail},
		{"a fact changes once", "pass:a=0", "pass:a=0 pass:a=1", kafka, "a differs", check.Fail},
		{"a fact varies in the base", "pass:a=0 pass:a=1", "pass:a=0", kafka, "a unsteady", check.Inconclusive},
		{"a fact varies on both sides", "pass:a=0 pass:a=1", "pass:a=1 pass:a=0", kafka, "a unsteady", check.Inconclusive},
		{"a fact goes", "pass:a=0", "pass", kafka, "a lost", check.Fail},
		{"a fact goes once", "pass:a=0", "pass:a=0 pass", kafka, "a differs", check.Fail},
		{"another target has no such fact", "pass:a=0", "pass", kfake, "a only in base", check.Pass},
		{"a fact comes", "pass", "pass:a=0", kafka, "a only in new", check.Pass},

		{"a failure", "pass:a=0", "fail:a=3:!a", kafka, "differs, a differs", check.Fail},
		{"a failure cut short", "pass:a=0", "fail", kafka, "differs", check.Fail},
		{"a failure once", "pass", "pass fail pass", kafka, "differs", check.Fail},
		{"a repair", "fail:!a", "pass", kafka, "differs", check.Fail},
		{"the same failure", "fail:!a", "fail:!a", kafka, "fails on both", check.Pass},
		{"another failure", "fail:!a", "fail:!b", kafka, "differs", check.Fail},
		{"a flaky base", "pass fail", "pass", kafka, "unsteady", check.Inconclusive},

		{"a pass becomes a skip", "pass:a=0", "skip", kafka, "lost", check.Fail},
		{"a pass becomes a skip once", "pass", "pass skip", kafka, "lost", check.Fail},
		{"docker is the same kind", "pass", "skip", docker, "lost", check.Fail},
		{"a pass goes missing", "pass", "", kafka, "lost", check.Fail},
		{"a failure becomes a skip", "fail", "skip", kafka, "lost", check.Fail},
		{"another target skips", "pass:a=0", "skip", kfake, "lacks", check.Pass},
		{"another target ran less", "pass", "", kfake, "only in base", check.Pass},
		{"both skip", "skip", "skip", kafka, "lacks", check.Pass},
		{"a skip becomes a pass", "skip", "pass:a=0", kafka, "lacks", check.Pass},
		{"a skip becomes a failure", "skip", "fail", kafka, "differs", check.Fail},
		{"a skip goes missing", "skip", "", kafka, "only in base", check.Pass},
		{"a new pass", "", "pass:a=0", kafka, "only in new", check.Pass},
		{"a new failure", "", "fail", kafka, "differs", check.Fail},

		{"an error", "pass:a=0", "error:a=9", kafka, "error", check.Error},
		{"an error once", "pass", "pass error", kafka, "error", check.Error},
		{"an error in the base", "error", "pass", kafka, "error", check.Error},
		{"an error once in the base", "error pass", "pass", kafka, "", check.Pass},
		{"inconclusive", "pass:a=0", "inconclusive:a=9", kafka, "inconclusive", check.Inconclusive},
		{"an inconclusive base", "inconclusive", "pass", kafka, "inconclusive", check.Inconclusive},
		{"a difference outranks an error", "pass:a=0", "pass:a=1 error", kafka, "error, a differs", check.Fail},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := compared(t, runOf(kafka, repetitions(tc.base)...), runOf(tc.target, repetitions(tc.next)...), defaults)
			require.Equal(t, tc.findings, findings(c))
			require.Equal(t, tc.outcome, c.Outcome)
		})
	}
}

func TestAnUnfinishedRunNeverPasses(t *testing.T) {
	for state, outcome := range map[runfolder.State]check.Outcome{runfolder.Running: check.Inconclusive, runfolder.Interrupted: check.Inconclusive, runfolder.Broken: check.Error} {
		whole, part := runOf(kafka, repetitions("pass")...), runOf(kafka)
		part.State = state
		c := compared(t, whole, part, defaults)
		require.Equal(t, "inconclusive", findings(c), "what it did not reach is not lost")
		require.Equal(t, outcome, c.Outcome)
		require.Equal(t, outcome, compared(t, part, whole, defaults).Outcome)

		part.Results = repetitions("fail")
		require.Equal(t, check.Fail, compared(t, whole, part, defaults).Outcome)
	}
}

func TestComparingNothingIsNoPass(t *testing.T) {
	base, next := runOf(kafka), runOf(kfake)
	next.Results[0].Outcome = check.Skip
	require.Equal(t, check.Inconclusive, compared(t, base, next, defaults).Outcome)
	require.Equal(t, check.Inconclusive, compared(t, base, base, Options{Gate: GateSpeed}).Outcome)

	for _, results := range [][]runfolder.Result{repetitions("pass"), {}} {
		next.Results = results
		_, err := Runs(base, next, defaults)
		require.ErrorContains(t, err, "no experiment, client and parameters in common")
	}
}

func TestParamsTellCellsApart(t *testing.T) {
	sweep := func(words string, sizes ...string) *runfolder.Folder {
		results := repetitions(words)
		for i, size := range sizes {
			results[i].Params = map[string]string{"size": size}
		}
		return runOf(kafka, results...)
	}
	base := sweep("pass:a=1 pass:a=2", "1", "2")
	require.Empty(t, findings(compared(t, base, sweep("pass:a=2 pass:a=1", "2", "1"), defaults)))
	c := compared(t, base, sweep("pass:a=1 pass:a=1", "1", "2"), defaults)
	require.Equal(t, "a differs", findings(c))
	require.Equal(t, "group/kill (franz-go, size=2)", c.Behaviour.Cells[0].String())
}

func TestClientsOfOneRun(t *testing.T) {
	options := defaults
	options.Clients = []string{"franz-go", "librdkafka"}
	with := func(words string) *runfolder.Folder {
		theirs := append(repetitions(words), anchor)
		for i := range theirs {
			theirs[i].Client = "librdkafka"
		}
		return runOf(kafka, slices.Concat(repetitions("pass:a=0"), theirs)...)
	}
	for words, want := range map[string]string{"pass:a=0": "", "pass:a=1": "a differs", "skip": "lacks"} {
		run := with(words)
		require.Equal(t, want, findings(compared(t, run, run, options)))
	}
	_, err := Runs(runOf(kafka), runOf(kafka), options)
	require.ErrorContains(t, err, `no result of client "librdkafka"`)
}

func TestPatternsNarrowTheComparison(t *testing.T) {
	base, next := runOf(kafka, repetitions("pass")...), runOf(kafka)
	for pattern, outcome := range map[string]check.Outcome{"order": check.Pass, "*r*": check.Fail} {
		require.Equal(t, outcome, compared(t, base, next, Options{Gate: GateBehaviour, Experiments: []string{pattern}}).Outcome)
	}
	_, err := Runs(base, next, Options{Experiments: []string{"order", "grop"}})
	require.ErrorContains(t, err, "did you mean group?")
}

func TestEvidenceIsTheRepetitionThatDiffers(t *testing.T) {
	for _, words := range []string{"pass:a=0 pass:a=1 pass:a=0", "pass:a=0 fail:a=0 error"} {
		d := compared(t, runOf(kafka, repetitions("pass:a=0")...), runOf(kafka, repetitions(words)...), defaults).Behaviour.Cells[0]
		require.Equal(t, 2, d.New.Repetition)
		require.Empty(t, d.Base.History, "there is no such file")
	}
}

func TestFailuresWithoutChecksDifferByWhatTheyAwaited(t *testing.T) {
	expired := func(reason string) *runfolder.Folder {
		results := repetitions("fail")
		results[0].Reason = reason
		return runOf(kafka, results...)
	}
	base := expired("waited 1m10.5s until the ISR is 2: it is [1 2 3]")
	for reason, want := range map[string]string{
		"waited 2m3s until the ISR is 2: it is [0 1 2]":    "fails on both",
		"waited 1m10.5s until the ISR is 3: it is [1 2]":   "differs",
		"waited 1m10.5s until sends go on: none has ended": "differs",
	} {
		require.Equal(t, want, findings(compared(t, base, expired(reason), defaults)), reason)
	}
}

func TestANewUnplannedFindingIsADifference(t *testing.T) {
	with := func(found ...check.Finding) *runfolder.Folder {
		run := runOf(kafka, repetitions("pass")...)
		run.HasFindings, run.Results[1].Findings = true, found
		return run
	}
	lost, shown := check.Finding{Kind: check.Lost, Count: 1, Text: "One is lost."}, check.Finding{Kind: check.Lost, Count: 1, Planned: true}
	c := compared(t, with(shown), with(lost), defaults)
	require.Equal(t, "finding.lost differs", findings(c))
	require.Equal(t, check.Fail, c.Outcome)
	require.Equal(t, []string{"group/kill (franz-go)", "One is lost."}, c.overviewTables()[0].Rows[0].Cells)

	released := runOf(kafka, repetitions("pass")...)
	for name, sides := range map[string][2]*runfolder.Folder{
		"planned": {with(), with(shown)}, "in both": {with(lost), with(lost)}, "gone": {with(lost), with()}, "a base that looked for none": {released, with(lost)},
	} {
		require.Equal(t, check.Pass, compared(t, sides[0], sides[1], defaults).Outcome, name)
	}
}
