package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/tests/usertest"
)

// --dry-run shows what experiments declare. The baseline has what they really wrote.
func TestDeclaredWritesMatchTheBaseline(t *testing.T) {
	text, err := os.ReadFile("../../results/baseline/run.json")
	require.NoError(t, err)
	var baseline struct {
		Results []struct {
			Experiment, Outcome string
			Wrote               lab.Writes
		}
	}
	require.NoError(t, json.Unmarshal(text, &baseline))
	wrote := map[string]lab.Writes{}
	for _, r := range baseline.Results {
		// A control may run for only one of the clients.
		if r.Outcome == "pass" && r.Wrote.Topics >= wrote[r.Experiment].Topics {
			wrote[r.Experiment] = r.Wrote
		}
	}
	for _, e := range catalogue {
		require.Contains(t, wrote, e.Name, "run make baseline")
		assert.Equal(t, wrote[e.Name].Topics, e.Writes.Topics, e.Name)
		assert.Equal(t, wrote[e.Name].Partitions, e.Writes.Partitions, e.Name)
		assert.LessOrEqual(t, wrote[e.Name].Bytes, e.Writes.Bytes, e.Name)
	}
}

func TestCatalogue(t *testing.T) {
	u := usertest.New(t)
	names := func(patterns ...string) (names []string) {
		var listed []struct{ Name, Claim string }
		require.NoError(t, json.Unmarshal([]byte(u.Run(0, append([]string{"list", "--format", "json"}, patterns...)...).Stdout.String()), &listed))
		for _, e := range listed {
			names = append(names, e.Name)
		}
		return names
	}
	require.Len(t, names(), len(catalogue))
	require.Subset(t, names("*kill"), []string{"group/kill", "replication/follower-kill"})
	require.NotContains(t, names("*kill"), "group/join")
	require.Equal(t, names("delivery/*"), names("Delivery/", "delivery/auto-commit"))
	require.Contains(t, u.Run(0, "explain", "replication/quorum-loss").Stdout.String(), "a way to kill a broker")
	require.Contains(t, u.Run(0, "__complete", "run", "gr").Stdout.String(), "group/fan-out")
	require.Contains(t, u.Run(0, "version").Stdout.String(), "librdkafka")

	require.Regexp(t, `all 8 results +14 +84 +130 kB`, u.Run(0, "run", "group/scaling", "group/fan-out", "group/join", "group/kill", "--dry-run").Stdout.String())
	files, err := os.ReadDir(u.Dir)
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestTheCataloguePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/experiments.md")
	require.NoError(t, err, "run `make docs`")
	if string(page) != usertest.New(t).Run(0, "list", "--format", "markdown").Stdout.String() {
		t.Fatal("docs/reference/experiments.md does not match the experiments; run `make docs`, and commit the page")
	}
}

func TestNoJudgeDecidesWithoutEvidence(t *testing.T) {
	for _, e := range catalogue {
		nothing := check.NewEvidence(func(yield func(history.Event, error) bool) {
			yield(history.Event{Type: history.End, Status: history.Completed}, nil)
		}, nil)
		verdict := check.Judge(nothing, e.Judge)
		assert.Equal(t, check.Inconclusive, verdict.Outcome, "%s: %s", e.Name, verdict.Reason)
	}
}
