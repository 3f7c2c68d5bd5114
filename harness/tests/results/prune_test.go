package results

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func runFileOf(state string, days int) string {
	started := time.Now().UTC().AddDate(0, 0, -days)
	return fmt.Sprintf(`{"format": 1, "id": "%s-abcd", "started": %q, "state": %q, "results": []}`,
		started.Format("20060102-150405"), started.Format(time.RFC3339), state)
}

func oldRun(u *usertest.User, dir, state string, days int) {
	u.Write(dir+"/run.json", runFileOf(state, days))
	u.Write(dir+"/logs/cluster-1/node-1.log", "a line")
}

// walk lists all that is in a folder.
func walk(u *usertest.User, dir string) (paths []string) {
	require.NoError(u.T, filepath.WalkDir(u.Path(dir), func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func leftStillForADay(u *usertest.User, dir string) {
	for _, path := range walk(u, dir) {
		require.NoError(u.T, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -1)))
	}
}

func TestPruneByAgeAndByCount(t *testing.T) {
	// The names are not in the order of age.
	days := map[string]int{"b": 1, "d": 10, "a": 20, "lab/bundled": 30, "c": 40}
	for flags, want := range map[string]string{
		"--older-than 15d": "b d", "--older-than 3W": "a b d", "--older-than 12h": "", "--keep 1": "b", "--keep 0": "", "--keep 9": "a b c d lab/bundled",
		"--older-than 5d --keep 3": "a b d", "--older-than 35d --keep 1": "a b d lab/bundled", "--keep 0 --dry-run": "a b c d lab/bundled",
	} {
		u := usertest.New(t)
		for name, age := range days {
			oldRun(u, "results/"+name, "finished", age)
		}
		said := u.Run(0, strings.Fields("prune "+flags)...).Stdout.String()
		var left []string
		for name := range days {
			if _, err := os.Stat(u.Path("results/" + name)); err == nil {
				left = append(left, name)
			}
		}
		require.ElementsMatch(t, strings.Fields(want), left, flags)
		if strings.Contains(flags, "--dry-run") {
			require.Regexp(t, `(?s)^would delete results/c .*would delete 5 of 5 runs`, said)
		} else {
			require.Contains(t, said, fmt.Sprintf("deleted %d of 5 runs", 5-len(left)), flags)
		}
	}
}

func TestPruneTakesOnlyRunsThatAreOver(t *testing.T) {
	u := usertest.New(t)
	live, goOn := u.HeldRun(usertest.NewDouble(t), "results/live")
	leftStillForADay(u, "results/live")
	oldRun(u, "results/baseline", "finished", 50)
	u.Write("results/another baseline/run.json", runFileOf("finished", 50))
	oldRun(u, "results/just killed", "running", 50)
	oldRun(u, "results/outer", "finished", 50)
	u.Write("results/outer/copy/run.json", runFileOf("finished", 50))
	oldRun(u, "results/foreign", "finished", 50)
	u.Write("results/foreign/run.json", `{"format": 1, "results": []}`)
	u.Write("results/notes.txt", "mine")
	oldRun(u, "elsewhere/run", "finished", 50)
	u.Write("results/borrowed/logs/mine.log", "mine")
	link := func(name, to string) { require.NoError(t, os.Symlink(u.Path(to), u.Path("results/"+name))) }
	link("linked run", "elsewhere/run")
	link("linked runs", "elsewhere")
	link("borrowed/run.json", "elsewhere/run/run.json")
	before := walk(u, ".")

	for _, state := range []string{"finished", "interrupted", "broken", "running"} {
		oldRun(u, "results/"+state, state, 50)
	}
	leftStillForADay(u, "results/running")
	link("finished/link", "elsewhere")
	said := u.Run(0, "prune", "--keep", "0").Stdout.String()
	require.Equal(t, before, walk(u, "."))
	require.Contains(t, said, "kept results/live: it is in progress")
	require.Contains(t, said, "deleted 4 of 7 runs")

	goOn()
	live.Exits(0)
	u.Run(0, "prune", "--keep", "0")
	require.NoDirExists(t, u.Path("results/live"))
}

func TestPruneKeepsTheRunThatABaselineLinksTo(t *testing.T) {
	for link, to := range map[string]string{"baseline": "a", "team/baseline": "../a", "team/baseline/run.json": "../../a/run.json", "baseline/docker": "../a"} {
		u := usertest.New(t)
		oldRun(u, "results/a", "finished", 50)
		oldRun(u, "results/b", "finished", 50)
		require.NoError(t, os.MkdirAll(filepath.Dir(u.Path("results/"+link)), 0o700))
		require.NoError(t, os.Symlink(to, u.Path("results/"+link)))
		u.Run(0, "prune", "--keep", "0")
		require.FileExists(t, u.Path("results/a/run.json"), link)
		require.NoDirExists(t, u.Path("results/b"), link)
	}
}

func TestPruneRefusesWhatIsUnclear(t *testing.T) {
	u := usertest.New(t)
	oldRun(u, "results/a", "finished", 50)
	require.NoError(t, os.Symlink("results", u.Path("linked")))
	for flags, want := range map[string]string{
		"": "say which runs", "--older-than 30": "such as 12h", "--older-than 1m": "such as 12h", "--keep -1": "0 or more",
		"linked/ --keep 0": "prune follows none", "results/a --keep 0": "is itself a run", "nowhere --keep 0": "the folder that holds the runs", "results results --keep 0": "wrong number",
	} {
		require.Contains(t, u.Run(2, strings.Fields("prune "+flags)...).Stderr.String(), want)
	}
	require.DirExists(t, u.Path("results/a"))
}
