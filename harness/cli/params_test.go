package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/lab"
)

var (
	partitions = lab.Param{Name: "partitions", Meaning: "How many the topic has.", Default: 6, Min: 1, Max: 100}
	scaled     = &lab.Experiment{
		Name: "group/scaled", Claim: "It holds.", Method: "Try it.", Takes: 70 * time.Second, Params: []lab.Param{partitions},
		Cure:       []lab.Remedy{{What: "Poll less.", Java: "max.poll.records=1", Librdkafka: "one at a time", FranzGo: "PollRecords(ctx, 1)"}},
		Writes:     lab.Writes{Topics: 1, Partitions: 6},
		WritesWith: func(params map[string]int) lab.Writes { return lab.Writes{Topics: 1, Partitions: params["partitions"]} },
	}
	unscaled = &lab.Experiment{Name: "group/unscaled", Params: []lab.Param{partitions}, Writes: lab.Writes{Topics: 1, Partitions: 6}}
	fixed    = &lab.Experiment{Name: "order/fixed", Writes: lab.Writes{Topics: 1, Partitions: 2}}
	three    = catalogue.Catalogue{scaled, unscaled, fixed}
)

func printed(t *testing.T, args ...string) string {
	var out strings.Builder
	root := newRoot(three)
	root.SetArgs(args)
	root.SetOut(&out)
	require.NoError(t, root.Execute())
	return out.String()
}

func TestExplainListsParametersAndEndsWithTheCure(t *testing.T) {
	text := printed(t, "explain", "group/scaled")
	require.Contains(t, text, "It is slow: about 70 s")
	require.Contains(t, text, "  partitions (default 6, from 1 to 100)\n    How many the topic has.\n")
	require.Regexp(t, `Cure\n  Poll less.\n +Java +max.poll.records=1\n +librdkafka +one at a time\n +franz-go +PollRecords\(ctx, 1\)\n$`, text)
	require.NotRegexp(t, "slow|Parameters|Cure|--set", printed(t, "explain", "order/fixed"))
}

func TestTheListInJSONHasParametersAndCures(t *testing.T) {
	text, err := json.Marshal(entries(three))
	require.NoError(t, err)
	for _, want := range []string{
		`"slow":true`, `"params":[],"cure":[]`, `"franz_go":"PollRecords(ctx, 1)"`,
		`"params":[{"name":"partitions","meaning":"How many the topic has.","default":6,"min":1,"max":100}]`,
	} {
		require.Contains(t, string(text), want)
	}
}

func TestSetCompletesTheChosenExperimentsParameters(t *testing.T) {
	require.Equal(t, 1, strings.Count(printed(t, "__complete", "run", "group", "--set", "par"), "partitions=\t"))
	require.NotContains(t, printed(t, "__complete", "run", "order", "--set", ""), "partitions")
}

func TestADryRunFollowsTheParametersOrSaysThatItCannot(t *testing.T) {
	plan := func(set ...string) string {
		jobs, err := (&runFlags{launch: launch{Options: setup.Options{Repeat: 1, Parallel: 1}}, clients: setup.ClientNames[:1], set: set}).plan(t.Context(), three, []string{"*"})
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, printPlan(&out, jobs, "p-"))
		return out.String()
	}
	require.Regexp(t, `(?s)group/scaled +franz-go +1 +30 .*group/unscaled \* +franz-go +1 +6 .*order/fixed +franz-go.*results +3 +38 .*default parameters`, plan("partitions=30"))
	require.NotContains(t, plan("partitions=6"), "*")
}
