package matrix

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

func result(experiment, client string, outcome check.Outcome, reason string, findings ...check.Finding) runfolder.Result {
	return runfolder.Result{Experiment: experiment, Client: client, Verdict: check.Verdict{Outcome: outcome, Reason: reason, Findings: findings}}
}

func runOn(label string, results ...runfolder.Result) *runfolder.Folder {
	return &runfolder.Folder{Dir: rand.Text(), Run: runfolder.Run{Target: cluster.Target{Label: label}, State: runfolder.Finished, Results: results, Planned: len(results)}}
}

func TestACellNamesItsClientsOnlyWhereTheyDiffer(t *testing.T) {
	lost := check.Finding{Kind: check.Lost, Count: 1, Text: "Record 0 is not in the log."}
	planned := check.Finding{Kind: check.Lost, Count: 5, Text: "The control lost five.", Planned: true}
	l := Of([]*runfolder.Folder{
		runOn("A", result("a/same", "x", check.Pass, "", planned), result("b/split", "x", check.Pass, ""), result("b/raw", "none", check.Pass, "")),
		runOn("B",
			result("a/same", "x", check.Skip, "no groups"), result("a/late", "x", check.Skip, "no groups"),
			result("b/split", "x", check.Pass, "", lost), result("b/split", "x", check.Fail, "too slow"), result("b/split", "x", check.Inconclusive, "stalled")),
		runOn("A", result("a/same", "y", check.Pass, ""), result("b/split", "y", check.Pass, "", lost), result("b/only", "y", check.Pass, "")),
	}).layout()

	assert.Equal(t, [][]string{
		{"Target", "Clients", "Results"}, {"A", "x, y", "6 passed, 0 failed"}, {"B", "x", "1 passed, 1 failed, 2 skipped, 1 inconclusive"},
	}, l.targetRows())
	assert.Equal(t, [][]string{
		{"Claim", "A", "B"},
		{"a/same", "✓ pass", "– skip (4)"},
		{"a/late", "not run", "– skip (4)"},
		{"b/split", "x: ✓ pass; y: ! pass, but lost (1)", "✗ fail in 1 of 3 (2, 3)"},
		{"b/raw", "✓ pass", "not run"},
		{"b/only", "y: ✓ pass", "not run"},
	}, l.claimRows())
	assert.Equal(t, []*note{{1, "A", lost.Text, []string{"b/split"}}, {2, "B", lost.Text, []string{"b/split"}}, {3, "B", "too slow", []string{"b/split"}}}, l.Notes)
	assert.Equal(t, []*note{{4, "B", "no groups", []string{"a/same", "a/late"}}}, l.Skips)
}

func TestRunsThatShareAColumnHideNothingOfEachOther(t *testing.T) {
	on := func(partitions string) runfolder.Result {
		r := result("a/set", "x", check.Pass, "")
		r.Params = map[string]string{"partitions": partitions, "consumers": "3"}
		return r
	}
	first := runOn("A", result("a/blocked", "x", check.Skip, "blocked"), on("6"), result("b/raw", "none", check.Pass, "differs from Kafka"))
	l := Of([]*runfolder.Folder{first, first, runOn("A", result("a/blocked", "x", check.Pass, ""), on("2"))}).layout()
	assert.Equal(t, [][]string{
		{"Claim", "A"},
		{"a/blocked", "✓ pass in 1 of 2"},
		{"a/set partitions=6", "✓ pass"},
		{"a/set partitions=2", "✓ pass"},
		{"b/raw", "✓ pass, differs (1)"},
	}, l.claimRows())
}

func TestARunThatWasCutShortSaysSo(t *testing.T) {
	run := runOn("A", result("a/b", "x", check.Pass, ""))
	run.Planned = 3
	assert.Equal(t, "1 passed, 0 failed, 2 not run", Of([]*runfolder.Folder{run}).Targets[0].Tally)
}

func TestABrokersTextStaysText(t *testing.T) {
	const hostile = "<b>x</b>|\x1b[2J\nnext"
	m := Of([]*runfolder.Folder{runOn(hostile, result("a/b", "x", check.Fail, hostile))})
	var page, markdown, table strings.Builder
	require.NoError(t, m.WriteHTML(&page))
	require.NoError(t, m.WriteMarkdown(&markdown))
	require.NoError(t, m.WriteTable(&table))
	assert.NotContains(t, page.String(), "<b>x")
	assert.Contains(t, page.String(), "&lt;b&gt;x")
	assert.NotContains(t, markdown.String(), "<b>")
	assert.Contains(t, markdown.String(), `\<b\>x\</b\>\|`)
	assert.NotContains(t, table.String(), "\x1b")
	assert.NotContains(t, table.String(), "\nnext")
}

func TestByClientGivesEachClientAColumn(t *testing.T) {
	run := runOn("A", result("a/b", "x", check.Pass, ""), result("a/b", "y@2.8", check.Skip, "none"), result("a/raw", "none", check.Pass, ""))
	run.Versions = map[string]string{"x": "1.0", "y@2.8": "2.8.0"}
	assert.Equal(t, [][]string{{"Claim", "x 1.0", "y 2.8.0"}, {"a/b", "✓ pass", "– skip (1)"}}, Of(ByClient([]*runfolder.Folder{run})).layout().claimRows())

	run.Planned++
	assert.Equal(t, "x 1.0 (unfinished run)", Of(ByClient([]*runfolder.Folder{run})).Targets[0].Name)
}
