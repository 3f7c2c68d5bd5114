package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func runFileOf(state string, days int) string {
	started := time.Now().UTC().AddDate(0, 0, -days)
	return fmt.Sprintf(`{"format": 1, "id": "%s-abcd", "started": %q, "state": %q, "results": []}`,
		started.Format("20060102-150405"), started.Format(time.RFC3339), state)
}

func (u *user) oldRun(dir, state string, days int) {
	u.write(dir+"/run.json", runFileOf(state, days))
	u.write(dir+"/logs/cluster-1/node-1.log", "a line")
}

// walk lists all that is in a folder.
func (u *user) walk(dir string) (paths []string) {
	require.NoError(u.t, filepath.WalkDir(u.path(dir), func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func (u *user) leftStillForADay(dir string) {
	for _, path := range u.walk(dir) {
		require.NoError(u.t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -1)))
	}
}

func TestPruneByAgeAndByCount(t *testing.T) {
	// The names are not in the order of age.
	days := map[string]int{"b": 1, "d": 10, "a": 20, "lab/bundled": 30, "c": 40}
	for flags, want := range map[string]string{
		"--older-than 15d": "b d", "--older-than 3W": "a b d", "--older-than 12h": "", "--keep 1": "b", "--keep 0": "", "--keep 9": "a b c d lab/bundled",
		"--older-than 5d --keep 3": "a b d", "--older-than 35d --keep 1": "a b d lab/bundled", "--keep 0 --dry-run": "a b c d lab/bundled",
	} {
		u := newUser(t)
		for name, age := range days {
			u.oldRun("results/"+name, "finished", age)
		}
		said := u.run(0, strings.Fields("prune "+flags)...).stdout.String()
		var left []string
		for name := range days {
			if _, err := os.Stat(u.path("results/" + name)); err == nil {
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
	u := newUser(t)
	live, goOn := u.heldRun(newDouble(t), "results/live")
	u.leftStillForADay("results/live")
	u.oldRun("results/baseline", "finished", 50)
	u.write("results/another baseline/run.json", runFileOf("finished", 50))
	u.oldRun("results/just killed", "running", 50)
	u.oldRun("results/outer", "finished", 50)
	u.write("results/outer/copy/run.json", runFileOf("finished", 50))
	u.oldRun("results/foreign", "finished", 50)
	u.write("results/foreign/run.json", `{"format": 1, "results": []}`)
	u.write("results/notes.txt", "mine")
	u.oldRun("elsewhere/run", "finished", 50)
	u.write("results/borrowed/logs/mine.log", "mine")
	link := func(name, to string) { require.NoError(t, os.Symlink(u.path(to), u.path("results/"+name))) }
	link("linked run", "elsewhere/run")
	link("linked runs", "elsewhere")
	link("borrowed/run.json", "elsewhere/run/run.json")
	before := u.walk(".")

	for _, state := range []string{"finished", "interrupted", "broken", "running"} {
		u.oldRun("results/"+state, state, 50)
	}
	u.leftStillForADay("results/running")
	link("finished/link", "elsewhere")
	said := u.run(0, "prune", "--keep", "0").stdout.String()
	require.Equal(t, before, u.walk("."))
	require.Contains(t, said, "kept results/live: it is in progress")
	require.Contains(t, said, "deleted 4 of 7 runs")

	goOn()
	live.exits(0)
	u.run(0, "prune", "--keep", "0")
	require.NoDirExists(t, u.path("results/live"))
}

func TestPruneKeepsTheRunThatTheBaselineLinksTo(t *testing.T) {
	u := newUser(t)
	u.oldRun("results/a", "finished", 50)
	require.NoError(t, os.Symlink("a", u.path("results/baseline")))
	u.run(0, "prune", "--keep", "0")
	require.FileExists(t, u.path("results/a/run.json"))
}

func TestPruneRefusesWhatIsUnclear(t *testing.T) {
	u := newUser(t)
	u.oldRun("results/a", "finished", 50)
	require.NoError(t, os.Symlink("results", u.path("linked")))
	for flags, want := range map[string]string{
		"": "say which runs", "--older-than 30": "such as 12h", "--older-than 1m": "such as 12h", "--keep -1": "0 or more",
		"linked/ --keep 0": "prune follows none", "results/a --keep 0": "is itself a run", "nowhere --keep 0": "the folder that holds the runs", "results results --keep 0": "wrong number",
	} {
		require.Contains(t, u.run(2, strings.Fields("prune "+flags)...).stderr.String(), want)
	}
	require.DirExists(t, u.path("results/a"))
}
