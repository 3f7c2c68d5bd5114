package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestAStallAccountsOnlyForTheTimeThatItTook(t *testing.T) {
	stall := func(from, to time.Duration) history.Event {
		return history.Event{Type: history.Stall, Start: from * ms, T: to * ms}
	}
	type stalls = []history.Event
	long := stalls{stall(1000, 5000)}
	for name, c := range map[string]struct {
		stalls  stalls
		wait    time.Duration
		also    func(*check.Verdict)
		outcome check.Outcome
	}{
		"within the bound":       {stalls: long, wait: 2000, outcome: check.Pass},
		"no stall":               {wait: 3000, outcome: check.Fail},
		"one as long":            {stalls: stalls{stall(1000, 2000)}, wait: 3000, outcome: check.Inconclusive},
		"one too short":          {stalls: stalls{stall(1000, 1999)}, wait: 3000, outcome: check.Fail},
		"two that add up":        {stalls: stalls{stall(100, 200), stall(5000, 5500), stall(7500, 8000)}, wait: 3000, outcome: check.Inconclusive},
		"two too far apart":      {stalls: stalls{stall(5000, 5500), stall(7501, 8400)}, wait: 3000, outcome: check.Fail},
		"too soon is no overrun": {stalls: long, wait: 500, outcome: check.Fail},
		"a loss":                 {stalls: long, wait: 3000, also: func(v *check.Verdict) { v.Expect("lost", 1, 0) }, outcome: check.Fail},
		"an anomaly":             {stalls: long, wait: 3000, also: func(v *check.Verdict) { v.Never("two_owners", []string{"a and b"}) }, outcome: check.Fail},
		"a second, longer overrun": {stalls: long, wait: 3000, outcome: check.Fail,
			also: func(v *check.Verdict) { v.ExpectBetween("election", time.Minute, 0, time.Second) }},
	} {
		t.Run(name, func(t *testing.T) {
			e := evidence(append(c.stalls, history.Event{Type: history.End, Status: history.Completed})...)
			v := check.Judge(e, func(_ *check.Evidence, v *check.Verdict) {
				if v.ExpectBetween("wait", c.wait*ms, time.Second, 2*time.Second); c.also != nil {
					c.also(v)
				}
			})
			require.Equal(t, c.outcome, v.Outcome, v.Reason)
			if c.outcome == check.Inconclusive {
				require.Equal(t, "the time that this machine gave the lab no CPU: expected less than the 1s by which wait ran over, observed 1s", v.Reason)
			}
		})
	}
}

func TestASuspendedLabBlamesNobodyForATimeout(t *testing.T) {
	judge := func(stall time.Duration, lost int) check.Outcome {
		e := evidence(history.Event{Type: history.Stall, Start: time.Second, T: time.Second + stall}, history.Event{Type: history.End, Status: history.Completed})
		return check.Judge(e, func(_ *check.Evidence, v *check.Verdict) {
			v.Expect("errors", 3, 0)
			v.Expect("lost", lost, 0)
		}).Outcome
	}
	require.Equal(t, check.Fail, judge(time.Second, 0))
	require.Equal(t, check.Inconclusive, judge(75*time.Second, 0))
	require.Equal(t, check.Fail, judge(75*time.Second, 1))
}
