package run_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
)

func TestALabThatWasFrozenDoesNotBlameTheTarget(t *testing.T) {
	folder := runAll(t, &lab.Experiment{
		Name: "a/frozen",
		Run: func(t *lab.T) {
			t.Must(exec.CommandContext(t.Context(), "sh", "-c", "kill -STOP $PPID; sleep 0.5; kill -CONT $PPID").Run())
		},
		Judge: func(_ *check.Evidence, v *check.Verdict) {
			v.ExpectBetween("wait", 500*time.Millisecond, 0, 400*time.Millisecond)
		},
	})
	require.Equal(t, check.Inconclusive, folder.Outcome())
	require.Contains(t, folder.Results[0].Reason, "gave the lab no CPU")
}
