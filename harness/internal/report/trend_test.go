package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// night saves a run with a repetition for each rate.
func night(t *testing.T, day int, outcome check.Outcome, rates ...float64) *runfolder.Folder {
	var results []runfolder.Result
	for _, rate := range rates {
		r := result("a/b", outcome)
		r.Rate("rate", rate)
		results = append(results, r)
	}
	folder := finished(t, results...)
	folder.Started = time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)
	require.NoError(t, folder.Save())
	return folder
}

func TestTrendHasEachRunsMedianInOrderOfTime(t *testing.T) {
	first, second, third := night(t, 1, check.Pass, 10, 90, 20), night(t, 2, check.Fail, 5), night(t, 3, check.Pass, 30)
	out := filepath.Join(t.TempDir(), "trend.html")
	require.NoError(t, WriteTrend(out, []string{third.Dir, first.Dir, second.Dir, first.Dir}))
	require.Contains(t, read(t, out), `"name":"franz-go","shape":"trend","look":"0","points":[[1,20],[2,5],[3,30]]`)
	require.Contains(t, read(t, out), `"name":"not a pass","shape":"dots","look":"bad","points":[[2,5]]`)
	require.NotContains(t, read(t, out), "not all alike")

	third.Machine.Cores = 64
	require.NoError(t, third.Save())
	require.NoError(t, WriteTrend(out, []string{first.Dir, second.Dir, third.Dir}))
	require.Contains(t, read(t, out), "not all alike")
	require.Contains(t, read(t, out), `{"label":"other machine","from":2.5,"to":2.5}`)
}

func TestTrendReplacesNothingButATrend(t *testing.T) {
	run := night(t, 1, check.Pass, 1)
	require.NoError(t, Write(run))
	require.NoError(t, run.WriteFile("empty", nil))
	require.NoError(t, os.Symlink("nowhere", run.Path("link")))
	for _, name := range []string{"run.json", HTMLFile, "empty", "link", "."} {
		before, _ := os.ReadFile(run.Path(name))
		require.ErrorContains(t, WriteTrend(run.Path(name), []string{run.Dir}), "is not a trend report", name)
		after, _ := os.ReadFile(run.Path(name))
		require.Equal(t, before, after)
	}
}

func TestTrendBeginsWithWhatMoved(t *testing.T) {
	out := filepath.Join(t.TempDir(), "trend.html")
	for newest, want := range map[float64]string{50: "-52%, worse", 220: "&#43;110%, better", 105: "No metric of the newest run"} {
		require.NoError(t, WriteTrend(out, []string{night(t, 1, check.Pass, 100).Dir, night(t, 2, check.Pass, 110).Dir, night(t, 3, check.Pass, newest).Dir}))
		top, _, _ := strings.Cut(read(t, out), "Each point is")
		require.Contains(t, top, want)
	}
}
