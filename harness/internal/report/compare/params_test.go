package compare

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

func sized(size string, run *runfolder.Folder) *runfolder.Folder {
	for i := range run.Results[1:] {
		run.Results[i+1].Params = map[string]string{"size": size, "keys": "3"}
	}
	return run
}

func TestOtherParametersGateOnlyTheOutcome(t *testing.T) {
	base := sized("1", runOf(kafka, repetitions("pass:a=1")...))
	for _, tc := range []struct {
		next, findings string
		outcome        check.Outcome
	}{
		{"pass:a=1", "", check.Pass},
		{"pass:a=2", "a other parameters", check.Pass},
		{"pass", "a other parameters", check.Pass},
		{"fail:a=1", "differs", check.Fail},
		{"skip", "lost", check.Fail},
	} {
		c := compared(t, base, sized("2", runOf(kafka, repetitions(tc.next)...)), defaults)
		require.Equal(t, tc.findings, findings(c), tc)
		require.Equal(t, tc.outcome, c.Outcome, tc)
		require.Equal(t, []Condition{{"group/kill parameter size", "1", "2", true}}, c.Conditions)
	}
}

func TestOtherParametersLeaveOtherCellsGated(t *testing.T) {
	base, next := sized("1", timed(5, 5, 0)), sized("2", timed(5, 10, 0))
	c := compared(t, base, next, defaults)
	require.Equal(t, check.Pass, c.Outcome)
	require.Equal(t, "slower, not gated", c.Speed.row(c.Speed.Metrics[0]).Label)
	require.Equal(t, "group/kill (franz-go)", c.Speed.Metrics[0].String())

	for run, wait := range map[*runfolder.Folder]float64{base: 5, next: 10} {
		for _, r := range timed(5, wait, 0).Results[1:] {
			r.Experiment = "group/join"
			run.Results = append(run.Results, r)
		}
	}
	require.Equal(t, check.Fail, compared(t, base, next, defaults).Outcome)
}

func TestASweepIsNotPairedAcrossParameters(t *testing.T) {
	base := sized("1", runOf(kafka, repetitions("pass pass")...))
	base.Results[2].Params["size"] = "2"
	c := compared(t, base, sized("3", runOf(kafka, repetitions("pass")...)), defaults)
	require.Equal(t, "lost, lost, only in new", findings(c))
	require.Empty(t, c.Conditions)
}
