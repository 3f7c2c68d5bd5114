package results

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

type object = map[string]any

func TestVerifyNoticesAnEditedRunFile(t *testing.T) {
	u := usertest.New(t)
	u.Run(0, "run", "order/per-key", "--backend", "kfake", "--out", "out")
	u.Run(0, "verify", "out")
	whole := u.Read("out/run.json")
	firstCheck := func(results []any) object { return results[0].(object)["checks"].([]any)[0].(object) }

	const unlisted = "order/per-key/librdkafka-1/history.jsonl is the history of no result"
	for name, c := range map[string]struct {
		edit   func(run object, results []any)
		status int
		says   string
	}{
		"a result is gone":     {func(run object, r []any) { run["results"] = r[:1] }, 3, "has 1 of its 2 planned results"},
		"and so is its plan":   {func(run object, r []any) { run["results"], run["planned"] = r[:1], 1 }, 1, unlisted},
		"another stands in":    {func(_ object, r []any) { r[1] = r[0] }, 1, unlisted},
		"an observed value":    {func(_ object, r []any) { firstCheck(r)["observed"] = "77" }, 1, "observed 77"},
		"an expected value":    {func(_ object, r []any) { firstCheck(r)["expected"] = "77" }, 1, "expected 77"},
		"whether a check held": {func(_ object, r []any) { firstCheck(r)["held"] = false }, 1, "not held"},
		"an invented check":    {func(_ object, r []any) { firstCheck(r)["name"] = "invented" }, 1, "no such check"},
	} {
		t.Run(name, func(t *testing.T) {
			u := u.In(t)
			var run object
			require.NoError(t, json.Unmarshal([]byte(whole), &run))
			c.edit(run, run["results"].([]any))
			edited, err := json.Marshal(run)
			require.NoError(t, err)
			u.Write("out/run.json", string(edited))
			require.Regexp(t, "DIFFERS .*"+c.says, u.Run(c.status, "verify", "out").Stdout.String())
		})
	}
}

// The stored run is from before its bound of 6.38s grew by the time that the kill took.
func TestVerifyHoldsAnotherRevisionToItsOutcomesAndFacts(t *testing.T) {
	u := usertest.New(t)
	copyFormat1(u, "old")
	whole := u.Read("old/run.json")
	require.Contains(t, whole, "2s to 6.38s")
	require.Contains(t, u.Run(0, "verify", "old").Stdout.String(), "only outcomes and facts were compared")
	for before, after := range map[string]string{`"errors": 0`: `"errors": 1`, `"outcome": "pass"`: `"outcome": "fail"`} {
		require.Contains(t, whole, before)
		u.Write("old/run.json", strings.ReplaceAll(whole, before, after))
		require.Contains(t, u.Run(1, "verify", "old").Stdout.String(), "DIFFERS replication/follower-kill")
	}
}
