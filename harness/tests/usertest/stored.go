package usertest

import (
	"encoding/json"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// StoredRun is run.json as a user's script sees it.
type StoredRun struct {
	Format  int
	ID      string
	State   string
	Seconds float64
	Seed    int64
	Boots   []float64 `json:"boot_seconds"`
	Target  struct {
		Backend, Version, Timers string
		Settings                 map[string]string
	}
	Results []StoredResult
}

// StoredResult is one result in run.json.
type StoredResult struct {
	Experiment, Client, Outcome, Reason, History string
	Repetition                                   int
	Facts                                        map[string]any
	Counts                                       map[string]int
	Metrics                                      map[string]struct{ Value float64 }
}

// Stored reads the run.json of a run folder.
func (u *User) Stored(folder string) StoredRun {
	var run StoredRun
	require.NoError(u.T, json.Unmarshal([]byte(u.Read(filepath.Join(folder, "run.json"))), &run))
	return run
}
