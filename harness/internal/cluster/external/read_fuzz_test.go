package external

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzFaultsFile(f *testing.F) {
	for _, seed := range []string{
		"", clean, "&a {nodes: *a}", "kill: &k [a, '{id}']\nstart: *k\n---\n", "nodes: {1: {pause: [a], resume: [b]}, 01: {name: ''}}", "kill: [{id}]\ntimeout: -1s",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path := write(t, dir, text)
		faults, err := ReadFaults(path)
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		require.Positive(t, faults.timeout)
		for _, shared := range faults.shared {
			require.True(t, shared.mentions(idPlaceholder) || shared.mentions(namePlaceholder), "one command must not take every node down")
		}
		for action, undo := range undoneBy {
			require.False(t, faults.firstLine(action) > 0 && faults.firstLine(undo) == 0, "nothing undoes %s", action)
		}
	})
}
