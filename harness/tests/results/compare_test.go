package results

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// quickOnKfake needs no Kafka, and has facts but no metrics.
const quickOnKfake = "order/per-key --backend kfake"

// edited copies a run.json to another folder, with some text replaced once.
func edited(u *usertest.User, from, to, old, replacement string) {
	text := u.Read(from + "/run.json")
	require.Contains(u.T, text, old)
	u.Write(to+"/run.json", strings.Replace(text, old, replacement, 1))
}

func TestCompare(t *testing.T) {
	u := usertest.New(t)
	for _, out := range []string{"a", "b"} {
		u.Run(0, strings.Fields("run "+quickOnKfake+" --out "+out)...)
	}
	require.Contains(t, u.Run(0, "compare", "a", "b/run.json").Stdout.String(), "Behaviour: 2 same.")
	require.Contains(t, u.Run(0, "compare", "a").Stdout.String(), "Behaviour: 1 same.")

	edited(u, "b", "changed", `"partitions_used": 2`, `"partitions_used": 77`)
	for format, shows := range map[string]string{"table": "2 → 77", "markdown": "| 2 | 77 |", "html": "<td>2</td><td>77</td>", "json": `"77": 1`} {
		shown := u.Run(1, "compare", "a", "changed", "--format", format).Stdout.String()
		require.Contains(t, shown, shows)
		require.Contains(t, shown, "a/order/per-key/franz-go-1/history.jsonl")
		require.Equal(t, format == "json", json.Valid([]byte(shown)))
	}
	u.Run(1, "compare", "changed")
	u.Run(0, "compare", "a", "changed", "--client", "librdkafka")
	u.Write("known.yaml", "- {experiment: order, fact: partitions_used, value: 77, reason: on purpose}")
	require.Contains(t, u.Run(0, "compare", "a", "changed", "--known", "known.yaml").Stdout.String(), "accepted: on purpose")
	require.Contains(t, u.Run(0, "compare", "a", "b", "--known", "known.yaml").Stdout.String(), "known.yaml:1")

	edited(u, "b", "unfinished", `"state": "finished"`, `"state": "running"`)
	u.Run(3, "compare", "a", "unfinished")
	edited(u, "b", "error", `"outcome": "pass"`, `"outcome": "error"`)
	u.Run(2, "compare", "a", "error")

	u.Write("truncated/run.json", u.Read("a/run.json")[:500])
	u.Write("foreign/run.json", `{"name": "another tool"}`)
	edited(u, "b", "newer", `"format": 1`, `"format": 99`)
	for args, message := range map[string]string{
		"a truncated":             "truncated/run.json is cut short",
		"foreign a":               "foreign/run.json was not written by kafkalab",
		"a newer":                 "newer/run.json has format 99",
		"a nowhere":               "nowhere/run.json does not exist",
		"a b a":                   "wrong number of arguments",
		"a --client franz-go":     "two different clients",
		"a --client franz-go,old": `no result of client "old"`,
		"a b --min-effect NaN":    "--min-effect must be",
		"a b --known none.yaml":   "none.yaml",
	} {
		refused := u.Run(2, strings.Fields("compare "+args)...)
		require.Contains(t, refused.Stderr.String(), message)
		require.Empty(t, refused.Stdout.String())
	}
}
