package runfolder

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const smallestRun = `{"format": 1, "results": [{"experiment": "group/kill", "outcome": "pass", "history": "a/history.jsonl"}]}`

func folderWithRunFile(t *testing.T, text string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, runFile), []byte(text), 0o600))
	return dir
}

func TestOpenTakesTheFolderOrItsFile(t *testing.T) {
	dir := folderWithRunFile(t, smallestRun)
	for _, name := range []string{dir, dir + "/", filepath.Join(dir, runFile)} {
		f, err := Open(name)
		require.NoError(t, err)
		require.Equal(t, "group/kill", f.Results[0].Experiment)
		require.Equal(t, filepath.Join(dir, "a", "history.jsonl"), f.Path(f.Results[0].History))
	}
}

func TestOpenInfersAnAbsentStateFromThePlan(t *testing.T) {
	for planned, finished := range map[string]bool{"1": true, "2": false} {
		f, err := Open(folderWithRunFile(t, `{"planned": `+planned+", "+smallestRun[1:]))
		require.NoError(t, err)
		require.Equal(t, finished, f.State == Finished)
	}
}

func TestOpenNamesTheFileAndTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                  "cut short or is not JSON",
		"<html>":                            "cut short or is not JSON",
		smallestRun + smallestRun:           "cut short or is not JSON",
		"null":                              "not written by kafkalab",
		"[1]":                               "not written by kafkalab",
		`{"name": "another tool"}`:          `no "format"`,
		`{"format": "csv"}`:                 `no "format"`,
		`{"format": 1}`:                     `no "results"`,
		`{"format": 1, "results": 3}`:       "not written by kafkalab",
		`{"format": 2, "results": "moved"}`: "has format 2, and this kafkalab reads up to format 1",
		`{"format": 1, "results": [null]}`:  "is damaged",
		`{"format": 1, "results": [{"experiment": "a/b", "outcome": "maybe"}]}`:                   `outcome "maybe"`,
		`{"format": 1, "results": [{"experiment": "a/b", "outcome": "pass", "history": "../x"}]}`: "outside the run folder",
	} {
		dir := folderWithRunFile(t, text)
		_, err := Open(dir)
		require.ErrorContains(t, err, filepath.Join(dir, runFile), text)
		require.ErrorContains(t, err, cause, text)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	for length := range len(smallestRun) {
		require.ErrorContains(t, decode([]byte(smallestRun[:length]), &Run{}), "cut short")
	}
}

func TestOpenRefusesWhatIsNoRunFolder(t *testing.T) {
	_, err := Open(t.TempDir())
	require.ErrorContains(t, err, "run.json does not exist")

	dir := folderWithRunFile(t, "")
	require.NoError(t, os.Truncate(filepath.Join(dir, runFile), largestRunFile+1))
	_, err = Open(dir)
	require.ErrorContains(t, err, "over the limit of 256 MiB")
}
