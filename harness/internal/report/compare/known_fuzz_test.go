package compare

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
)

func FuzzKnownDifferences(f *testing.F) {
	for _, seed := range []string{
		"", "- {experiment: group/*, reason: r, outcome: Fail}", "- &a {experiment: a, reason: r, params: {n: 1}}\n---\n- *a", "- <<: {experiment: a}\n  reason: r",
		"- experiment: a\n  reason: r\n  fact: f\n  value: {1: [.nan, ~]}", "- {experiment: '[', reason: r, metric: m, absent: true}", "- {experiment: a, reason: r, fact: f, value: 9}",
	} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "known.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		entries, err := ReadKnown(path)
		if err != nil {
			require.ErrorContains(t, err, path)
		}
		for _, k := range entries {
			require.NotEmpty(t, k.Experiment)
			require.NotEmpty(t, k.Reason)
			broke := Finding{Kind: Differs, Base: Values{string(check.Pass): 1}, New: Values{string(check.Error): 1}}
			require.Empty(t, newAcceptor([]Known{k}).finding(Cell{Experiment: k.Experiment, Client: k.Client, Params: k.Params}, broke))
			if k.Value != nil {
				require.False(t, k.accepts(Finding{Fact: k.Fact, New: Values{absent: 1}}), "a value accepts a fact that is gone")
			}
		}
	})
}
