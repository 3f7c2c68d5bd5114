package bench

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzFlags requires that the parameters in run.json, typed again as flags, give the same cell.
func FuzzFlags(f *testing.F) {
	for _, seed := range []string{
		"", "linger=0,500us acks=1,ALL rate=50k/s size=1KiB", "records=1.5M keys=zipf:1k backlog=all random=0.25", "rate=1e-2 duration=1h2m warmup=0 pool=auto",
		"topics=4096 partitions=1e5 consumers=0 compression=zstd batch-size=0", "backlog=1.5GB keys=random:1e12 idempotence=off", "p99.9=20ms e2e_max=1s",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, flags string) {
		goals, _ := ParseGoals(strings.Fields(flags))
		for _, goal := range goals {
			again, err := ParseGoals([]string{goal.name() + "=" + spellDuration(goal.Limit)})
			require.NoError(t, err)
			require.Equal(t, []Goal{goal}, again)
		}
		cells, err := cellsOf(flags)
		if err != nil {
			return
		}
		require.LessOrEqual(t, len(cells), mostCells)
		last, typed := cells[len(cells)-1], ""
		for name, text := range last.Params {
			typed += " " + name + "=" + text
		}
		again, err := cellsOf(typed)
		require.NoError(t, err, typed)
		require.Equal(t, last.Params, again[0].Params)
	})
}
