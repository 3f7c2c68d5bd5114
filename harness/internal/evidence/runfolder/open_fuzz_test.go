package runfolder

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
)

func FuzzRunFile(f *testing.F) {
	for _, seed := range []string{
		"", smallestRun, `{"format": 2}`, `{"format": 1, "results": [null], "retried": [{"experiment": "a", "outcome": "skip", "history": "a/../../b"}]}`,
		`{"format": 1, "planned": 2, "state": "broken", "started": "2026-01-02T03:04:05Z", "target": {"backend": "jvm"}, "results": [{"experiment": "a/b",
		"outcome": "fail", "params": {"n": "1"}, "facts": {"lost": [1]}, "checks": [{"held": false}], "metrics": {"m": {"value": 1e3, "unit": "ms"}}}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var run, again Run
		if decode(text, &run) != nil {
			return
		}
		for _, result := range slices.Concat(run.Results, run.Retried) {
			require.True(t, result.History == "" || filepath.IsLocal(result.History))
		}
		if run.Outcome() == check.Pass {
			require.Positive(t, run.Count(check.Pass))
			require.GreaterOrEqual(t, run.Count(check.Pass)+run.Count(check.Skip), max(run.Planned, len(run.Results)))
		}
		if saved, err := json.Marshal(run); err == nil {
			require.NoError(t, decode(saved, &again))
			require.Equal(t, run.Tally(), again.Tally())
		}
	})
}
