// Package judges makes every judge of the catalogue prove that it can fail: each is given a kept
// history that passes, spoiled in the ways that its claim rules out. Each folder of experiments
// has its rows in a file of its name. docs/reference/steps.md says how to add to them.
package judges

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

const repository = "../../.."

// rows has each experiment's own spoilings, by its name.
type rows map[string][]spoiling

// These apply to every history that has such events, unless its rows excuse them.
var (
	noFaults     = removed(faults)
	noSends      = removed(sends)
	noProcessing = removed(processes)
	noReads      = removed(of(history.Read))
	readCutShort = dropped(of(history.ReadEnd))

	generic = []spoiling{noFaults, noSends, noProcessing, noReads, readCutShort}
)

// excused says why a judge may still pass after a generic spoiling.
func excused(s spoiling, because string) spoiling {
	s.excuse = because
	return s
}

func prove(t *testing.T, experiments []*lab.Experiment, table rows) {
	t.Parallel()
	for name := range table {
		assert.True(t, slices.ContainsFunc(experiments, func(e *lab.Experiment) bool { return e.Name == name }), "%s has rows, and is no experiment", name)
	}
	for _, e := range experiments {
		t.Run(filepath.Base(e.Name), func(t *testing.T) {
			t.Parallel()
			kept, own := keptFor(t, e), table[e.Name]
			require.True(t, slices.ContainsFunc(own, func(s spoiling) bool { return s.excuse == "" }),
				"%s has no rows: list the ways to spoil its history that its claim rules out", e.Name)
			for _, s := range generic {
				listed := slices.ContainsFunc(own, func(o spoiling) bool { return o.name == s.name })
				if !listed && slices.ContainsFunc(kept.events, s.touches.match) {
					requireNoticed(t, e, kept, s)
				}
			}
			for _, s := range own {
				requireNoticed(t, e, kept, s)
			}
		})
	}
}

func requireNoticed(t *testing.T, e *lab.Experiment, kept attempt, s spoiling) {
	t.Run(s.name, func(t *testing.T) {
		spoiled := attempt{slices.Clone(kept.events), maps.Clone(kept.histograms)}
		s.apply(&spoiled)
		require.False(t, reflect.DeepEqual(kept, spoiled), "this spoiling changes nothing in the history")
		v := spoiled.judge(e)
		t.Logf("%s: %.200s", v.Outcome, v.Reason)
		if s.excuse != "" {
			require.True(t, slices.ContainsFunc(generic, func(g spoiling) bool { return g.name == s.name }), "only a generic spoiling needs an excuse")
			require.Equal(t, check.Pass, v.Outcome, "the judge notices this, so delete the excuse")
			return
		}
		require.Contains(t, []check.Outcome{check.Fail, check.Inconclusive}, v.Outcome, "the judge does not notice this")
	})
}

func TestEveryFolderHasRows(t *testing.T) {
	folders, err := os.ReadDir(filepath.Join(repository, "experiments"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		if name := folder.Name(); folder.IsDir() && name != "internal" {
			source, _ := os.ReadFile(name + "_test.go")
			assert.Contains(t, string(source), "prove(t, "+name+".All, ", "experiments/%s needs a %[1]s_test.go here", name)
		}
	}
}
