package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestMissingEvidenceIsInconclusive(t *testing.T) {
	completed := evidence(history.Event{Type: history.End, Status: history.Completed})
	for reason, ask := range map[string]func(*check.Evidence){
		`the mark "m" of the case "c": expected it in the history, observed none`: func(e *check.Evidence) { e.Case("c").Marked("m") },

		`the timer "t"`:             func(e *check.Evidence) { e.Timer("t") },
		`the param "p": `:           func(e *check.Evidence) { e.Case("c").Param("p") },
		`the measure "m"`:           func(e *check.Evidence) { e.Measure("m") },
		`the histogram "h"`:         func(e *check.Evidence) { e.Latency("h") },
		`the fault "kill"`:          func(e *check.Evidence) { e.Require(history.Fault, "kill") },
		`commit event of the actor`: func(e *check.Evidence) { e.Actor("a").Require(history.Commit, "") },
		`the read "final"`:          func(e *check.Evidence) { check.Log(e, "final") },
	} {
		for _, observed := range []int{0, 1} {
			v := check.Judge(completed, func(e *check.Evidence, v *check.Verdict) { ask(e); ask(e); v.Expect("lost", observed, 0) })
			require.Equal(t, check.Inconclusive, v.Outcome, reason)
			require.Contains(t, v.Reason, reason)
			require.Len(t, v.Checks, 2, "a gap is told once")
		}
		v := check.Judge(completed, func(e *check.Evidence, v *check.Verdict) { ask(e.Optional()); v.Expect("lost", 0, 0) })
		require.Equal(t, check.Pass, v.Outcome, reason)
	}
}

func TestWhatOutranksMissingEvidence(t *testing.T) {
	type judge = func(*check.Evidence, *check.Verdict)
	never := func(v *check.Verdict, n int) { v.Never("anomalies", make([]string, n)) }
	independent := func(e *check.Evidence, v *check.Verdict) { e.Marked("m"); never(v, e.Count(history.Send)) }
	afterTheMark := func(e *check.Evidence, v *check.Verdict) {
		never(v, e.Between(e.Marked("m"), check.Forever).Count(history.Send))
	}
	lost := func(e *check.Evidence, v *check.Verdict) { never(v, len(check.Log(e, "final").Lost())) }
	neverCame := func(e *check.Evidence, v *check.Verdict) {
		_, came := e.First(history.Lose, "")
		v.Expect("told", came, true)
	}
	for name, c := range map[string]struct {
		end     history.Status
		judge   judge
		outcome check.Outcome
	}{
		"an invariant that is broken anyway":    {history.Completed, independent, check.Fail},
		"also in half a history":                {history.Broken, independent, check.Fail},
		"not one that rests on the gap":         {history.Completed, afterTheMark, check.Inconclusive},
		"nor in half a history":                 {history.Broken, afterTheMark, check.Error},
		"nor loss in half a read":               {history.Completed, lost, check.Inconclusive},
		"a promise that expired":                {history.Expired, afterTheMark, check.Fail},
		"an event that the claim promises":      {history.Completed, neverCame, check.Fail},
		"not a panic over what was never there": {history.Completed, func(e *check.Evidence, v *check.Verdict) { v.Count("n", 1/e.Param("p")) }, check.Inconclusive},
	} {
		v := check.Judge(evidence(
			history.Event{Type: history.Topic, Count: 2},
			history.Event{T: time.Second, Type: history.Send, Status: history.Acked, Partition: 1},
			history.Event{Type: history.ReadEnd, Name: "final"},
			history.Event{Type: history.End, Status: c.end},
		), c.judge)
		require.Equal(t, c.outcome, v.Outcome, "%s: %s", name, v.Reason)
	}
}

func TestATopicThatWasBegunAndNotEndedLeavesAPassIncomplete(t *testing.T) {
	require.False(t, check.Log(evidence(
		history.Event{Type: history.Topic, Topic: "a", Count: 1},
		history.Event{Type: history.Topic, Topic: "b", Count: 1},
		history.Event{Type: history.ReadEnd, Topic: "a", Name: "final"},
		history.Event{Type: history.Read, Topic: "b", Name: "final"},
	), "final").Complete)
}
