package compare

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
)

func readKnown(t *testing.T, text string) ([]Known, error) {
	file := filepath.Join(t.TempDir(), "known.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return ReadKnown(file)
}

// knowing has one entry, from its keys other than the reason.
func knowing(t *testing.T, keys string) Options {
	options := defaults
	var err error
	options.Known, err = readKnown(t, "- {reason: so it is, "+keys+"}")
	require.NoError(t, err)
	return options
}

func TestKnownDifferences(t *testing.T) {
	for _, tc := range []struct{ keys, next, findings string }{
		{"experiment: group/kill", "fail:a=x", "accepted, a accepted"},
		{"experiment: group, client: Franz-Go", "pass:a=x", "a accepted"},
		{"experiment: '*kill', fact: a", "fail:a=x", "differs, a accepted"},
		{"experiment: group, fact: a, value: x", "pass:a=x pass:a=0", "a accepted"},
		{"experiment: group, outcome: fail", "fail:a=x", "accepted, a differs"},
		{"experiment: group, outcome: skip", "skip", "accepted"},
		{"experiment: group, outcome: missing", "", "accepted"},
		{"experiment: group, fact: a, absent: true", "pass", "a accepted"},

		{"experiment: order", "pass:a=x", "a differs"},
		{"experiment: group, client: librdkafka", "pass:a=x", "a differs"},
		{"experiment: group, params: {size: 1}", "pass:a=x", "a differs"},
		{"experiment: group, fact: b", "pass:a=x", "a differs"},
		{"experiment: group, fact: a, value: x", "pass:a=x pass:a=y", "a differs"},
		{"experiment: group, fact: a", "pass", "a lost"},
		{"experiment: group, fact: a", "pass:a=x pass", "a differs"},
		{"experiment: group, fact: a, absent: true", "pass:a=x", "a differs"},
		{"experiment: group, metric: a", "pass:a=x", "a differs"},
		{"experiment: group, outcome: skip", "fail", "differs"},
		{"experiment: group", "error", "error"},
		{"experiment: group", "fail error", "differs"},
		{"experiment: group", "pass:a=0", ""},
	} {
		c := compared(t, runOf(kafka, repetitions("pass:a=0")...), runOf(kafka, repetitions(tc.next)...), knowing(t, tc.keys))
		require.Equal(t, tc.findings, findings(c), tc)
		require.Equal(t, !strings.Contains(tc.findings, "accepted"), len(c.Stale) == 1, tc)
		require.Equal(t, strings.Contains(tc.findings, "differs") || strings.Contains(tc.findings, "lost"), c.Outcome == check.Fail, tc)
	}
}

func TestKnownValuesAreTyped(t *testing.T) {
	for typed, stored := range map[string]any{"19": 19.0, "0": 0.0, "false": false, "35-39": "35-39", "[2, 2]": []any{2.0, 2.0}} {
		next := repetitions("pass")
		next[0].Fact("a", stored)
		c := compared(t, runOf(kafka, repetitions("pass:a=x")...), runOf(kafka, next...), knowing(t, "experiment: group, fact: a, value: "+typed))
		require.Equal(t, "a accepted", findings(c), typed)
	}
}

func TestABareValueAlsoStandsForItsText(t *testing.T) {
	for _, tc := range []struct {
		typed    string
		stored   any
		findings string
	}{{"9", "9", "a accepted"}, {"1.10", "1.10", "a accepted"}, {"'9'", "9", "a accepted"}, {"'9'", 9.0, "a differs"}, {"9", "90", "a differs"}} {
		next := repetitions("pass")
		next[0].Fact("a", tc.stored)
		c := compared(t, runOf(kafka, repetitions("pass:a=x")...), runOf(kafka, next...), knowing(t, "experiment: group, fact: a, value: "+tc.typed))
		require.Equal(t, tc.findings, findings(c), tc)
	}
}

func TestOnlyANamedMetricIsAccepted(t *testing.T) {
	base, next := timed(4, 5, 0), timed(4, 10, 0)
	require.Equal(t, check.Fail, compared(t, base, next, knowing(t, "experiment: group")).Outcome)
	require.Equal(t, check.Pass, compared(t, base, next, knowing(t, "experiment: group, metric: wait")).Outcome)
}

func TestAnEntryOutOfSightIsNotStale(t *testing.T) {
	run := timed(4, 5, 0)
	options := knowing(t, "experiment: group, metric: wait")
	require.Len(t, compared(t, run, run, options).Stale, 1)
	options.Gate = GateBehaviour
	require.Empty(t, compared(t, run, run, options).Stale)
	options.Gate, options.Experiments = GateBoth, []string{"order"}
	require.Empty(t, compared(t, run, run, options).Stale)
}

func TestKnownFilesAsPeopleSaveThem(t *testing.T) {
	const entry = "- experiment: group/kill\n  reason: slow\n"
	for text, entries := range map[string]int{
		"": 0, "# none yet\n": 0, "\ufeff" + entry: 1, strings.ReplaceAll(entry, "\n", "\r\n"): 1, entry + "---\n" + entry: 2,
	} {
		known, err := readKnown(t, text)
		require.NoError(t, err, text)
		require.Len(t, known, entries, text)
	}
}

func TestBadKnownFiles(t *testing.T) {
	for text, message := range map[string]string{
		"experiment: a":                         "is not a YAML list",
		"- experiment: *kill":                   "is not a YAML list",
		"- group/kill":                          "known.yaml:1: an entry has the keys",
		"\n- {experiment: a}":                   "known.yaml:2: the entry needs a reason",
		"- {reason: b}":                         "needs an experiment",
		"- {experiment: 'a[', reason: b}":       "needs an experiment",
		"- {experiment: a, reason: b, fcat: c}": `"fcat" is not one of the keys`,
		"- {experiment: a, reason: b, fact: }":  "fact is empty",

		"- {experiment: a, reason: b, value: 1}":           "a value needs a fact",
		"- {experiment: a, reason: b, absent: true}":       "absent needs a fact or a metric",
		"- {experiment: a, reason: b, outcome: error}":     "cannot be accepted",
		"- {experiment: a, reason: b, fact: c, metric: d}": "only one of",
	} {
		_, err := readKnown(t, text)
		require.ErrorContains(t, err, message, text)
	}
	_, err := readKnown(t, strings.Repeat("#", 1<<20+1))
	require.ErrorContains(t, err, "over the limit of 1 MiB")
}

func TestAFailureIsUnacceptedUnlessAnEntryAcceptedIt(t *testing.T) {
	passing, failing := runOf(kafka, repetitions("pass:a=0")...), runOf(kafka, repetitions("fail:a=1 fail:a=1")...)
	options := knowing(t, "experiment: group")
	require.Zero(t, compared(t, passing, failing, options).Behaviour.UnacceptedFailures)
	require.Equal(t, 2, compared(t, failing, failing, options).Behaviour.UnacceptedFailures)
	require.Equal(t, 2, compared(t, passing, failing, knowing(t, "experiment: group, fact: a")).Behaviour.UnacceptedFailures)
	options.Experiments = []string{"order"}
	require.Equal(t, 2, compared(t, passing, failing, options).Behaviour.UnacceptedFailures)
}
