package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawhtml "github.com/yuin/goldmark/renderer/html"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/runfolder"
)

// realRun is a copy of a run of real Kafka.
func realRun(t testing.TB) *runfolder.Folder {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../evidence/runfolder/testdata/format-1")))
	folder, err := runfolder.Open(dir)
	require.NoError(t, err)
	return folder
}

func read(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

type reports struct{ html, markdown, junit string }

func written(t testing.TB, folder *runfolder.Folder) reports {
	require.NoError(t, Write(folder))
	return reports{read(t, folder.Path(HTMLFile)), read(t, folder.Path("report.md")), read(t, folder.Path("junit.xml"))}
}

func (r reports) suite(t *testing.T) junitSuite {
	var document struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(r.junit), &document))
	return document.Suite
}

func finished(t *testing.T, results ...runfolder.Result) *runfolder.Folder {
	return &runfolder.Folder{Dir: t.TempDir(), Run: runfolder.Run{Format: runfolder.Format, State: runfolder.Finished, Planned: len(results), Results: results}}
}

func result(experiment string, outcome check.Outcome) runfolder.Result {
	return runfolder.Result{Experiment: experiment, Client: "franz-go", Repetition: 1, Verdict: check.Verdict{Outcome: outcome, Reason: "because " + experiment}}
}

func TestReportsShowTheVerdictsAndTheRun(t *testing.T) {
	r := result("a/b", check.Fail)
	r.Claim = "Nothing is lost."
	r.Expect("lost", 17, 0)
	r.Fact("moved_keys", 5340000)
	r.Count("repeats", 23)
	r.Rate("rate", 4321)
	folder := finished(t, r)
	folder.Seed, folder.Versions, folder.Machine.CPU = 98765, map[string]string{"franz-go": "v1.2.3"}, "Z80"
	folder.Target.Settings = map[string]string{"log.retention.hours": "1"}
	folder.Retried = []runfolder.Result{result("a/c", check.Inconclusive)}

	got := written(t, folder)
	for _, text := range []string{
		"Nothing is lost.", "because a/b", "0 passed, 1 failed", "moved_keys", "5340000", "repeats", "4321 records/s",
		"98765", "v1.2.3", "Z80", "log.retention.hours", "because a/c",
	} {
		require.Contains(t, got.html, text)
		require.Contains(t, got.markdown, text)
	}
	require.Contains(t, got.html, "✗&nbsp;records lost <code class=\"muted\">lost</code><td>0<td>17")
	require.Contains(t, got.markdown, "| ✗ no | records lost (lost) | 0 | 17 |")

	require.NoError(t, folder.Save())
	reopened, err := runfolder.Open(folder.Dir)
	require.NoError(t, err)
	require.Equal(t, got, written(t, reopened), "`report` must draw what `run` drew")
}

func TestJUnitShowsOnlyPassesAndSkipsAsGreen(t *testing.T) {
	var results []runfolder.Result
	for _, outcome := range runfolder.Outcomes {
		results = append(results, result(string(outcome), outcome))
	}
	suite := written(t, finished(t, results...)).suite(t)
	require.Equal(t, []int{5, 1, 2, 1}, []int{suite.Tests, suite.Failures, suite.Errors, suite.Skipped})
	require.Equal(t, &junitNote{"because fail"}, suite.Cases[0].Failure)
	require.Equal(t, &junitNote{"error: because error"}, suite.Cases[1].Error)
	require.Equal(t, &junitNote{"inconclusive: because inconclusive"}, suite.Cases[2].Error)
	require.Equal(t, &junitNote{"because skip"}, suite.Cases[3].Skipped)
	require.Equal(t, junitCase{Name: "pass (franz-go)", Class: "pass", Output: suite.Cases[4].Output}, suite.Cases[4])
}

func TestAnUnfinishedRunSaysSo(t *testing.T) {
	for state, warning := range map[runfolder.State]string{
		runfolder.Interrupted: "interrupted after 1 of 3 planned results",
		runfolder.Broken:      "The lab broke after 1 of 3 planned results: no disk",
		runfolder.Running:     "still running, or the lab was killed",
	} {
		folder := finished(t, result("a/b", check.Pass))
		folder.State, folder.Planned, folder.Error = state, 3, "no disk"
		got := written(t, folder)
		require.Contains(t, got.html, warning)
		require.Contains(t, got.markdown, warning)
		require.NotContains(t, got.html, `<p class="lead"><span class="badge pass">`)
		require.Equal(t, 1, got.suite(t).Errors)
	}
	require.Contains(t, written(t, finished(t)).markdown, "**! error**: 0 passed")
}

func TestRepetitionsHideNoOutcome(t *testing.T) {
	var results []runfolder.Result
	for i, outcome := range []check.Outcome{check.Pass, check.Pass, check.Fail, check.Pass} {
		r := result("a/b", outcome)
		r.Repetition = i + 1
		r.Rate("rate", float64(100*(i+1)))
		results = append(results, r)
	}
	other := result("a/b", check.Pass)
	other.Params = map[string]string{"acks": "1"}
	got := written(t, finished(t, append(results, other)...))
	require.Equal(t, 3, strings.Count(got.html, "<article"))
	for _, text := range []string{"✗ fail, 1 of 4", "✓ pass, 3 of 4", "250 records/s", "franz-go, acks=1"} {
		require.Contains(t, got.html, text)
		require.Contains(t, got.markdown, text)
	}
	suite := got.suite(t)
	require.Equal(t, 5, suite.Tests)
	require.NotEqual(t, suite.Cases[0].Name, suite.Cases[4].Name, "a CI server merges tests with one name")
}

func TestOnlyParametersThatDifferAreInTitles(t *testing.T) {
	one, other := result("a/b", check.Pass), result("a/b", check.Pass)
	one.Params, other.Params = map[string]string{"records": "7", "size": "1"}, map[string]string{"records": "7", "size": "2"}
	got := written(t, finished(t, one, other))
	for _, report := range []string{got.html, got.markdown} {
		require.Contains(t, report, "franz-go, size=2")
		require.Equal(t, 1, strings.Count(report, "records=7"))
	}
	require.Equal(t, "a/b (franz-go) size=1", got.suite(t).Cases[0].Name)

	one.Rate("rate", 1)
	other.Rate("rate", 2)
	nights := trend{}
	nights.add(runfolder.Run{Results: []runfolder.Result{one}})
	nights.add(runfolder.Run{Results: []runfolder.Result{other}})
	nights.nameLines()
	require.Equal(t, "franz-go, size=2", nights.Runs[1].medians[0].cell)
}

func TestAnExperimentEndsWithItsCure(t *testing.T) {
	r := result("a/b", check.Pass)
	r.Cure = []runfolder.Remedy{{What: "Poll less.", Java: "max.poll.records=5", Librdkafka: "one at a time", FranzGo: "PollRecords(ctx, 5)"}, {What: "Add brokers."}}
	got := written(t, finished(t, r, result("a/c", check.Pass)))
	for _, report := range []string{got.html, got.markdown} {
		require.Regexp(t, `(?s)because a/b.*The cure.*Poll less.*Java.*max.poll.records=5.*librdkafka.*one at a time.*franz-go.*PollRecords.*Add brokers.*because a/c`, report)
		require.Equal(t, 1, strings.Count(report, "The cure"))
	}
}

func TestARealRunGivesTheSameBytesAnywhere(t *testing.T) {
	got := written(t, realRun(t))
	require.Equal(t, got, written(t, realRun(t)))
	for _, picture := range []string{
		"Latency by percentile", "Latency over time", "Who owned which partition", "Lag", "Leader and in-sync replicas", "High watermark",
		"What became of each record", "Keys by partition", "The log", "The log at each reading", "What remains of each key",
	} {
		require.Contains(t, got.html, "<b>"+picture+"</b>")
	}
	require.Contains(t, got.html, "<dt>RequiredAcks<dd>all")
	require.NotContains(t, got.html, `<p class="notice">The history`)
}

func TestAMissingHistoryIsNamedInItsOwnSection(t *testing.T) {
	folder := realRun(t)
	require.NoError(t, os.Remove(folder.Path(folder.Results[0].History)))
	cards := strings.Split(written(t, folder).html, "<article")
	require.Contains(t, cards[1], "The history is missing")
	require.NotContains(t, cards[2], "The history is missing")
	require.Contains(t, cards[2], "<canvas")
}

// hostile is markup in HTML, JSON, Markdown and XML, and is too wide for a phone.
var hostile = "</script></title><img src=x id=pwned onerror=\"alert(1)\"><!-- ]]> &amp; ' \\ | [a](http://a.example) **b** `c`\n# d \x1b\x00 " + strings.Repeat("W", 120)

// hostileRun has that text in every place that a broker, a key or a user can fill.
func hostileRun(t *testing.T) *runfolder.Folder {
	x := hostile
	r := runfolder.Result{Experiment: x, Client: x, Params: map[string]string{x: x}, Claim: x, Method: x, History: "history.jsonl", Verdict: check.Verdict{
		Outcome: check.Fail, Reason: x, Checks: []check.Check{{Name: x, Expected: x, Observed: x}},
		Facts: map[string]any{"f" + x: x}, Counts: map[string]int64{x: 1}, Metrics: map[string]check.Metric{x: {Value: 1, Unit: x, Better: x}},
	}}
	r.Cure = []runfolder.Remedy{{What: x, Java: x, Librdkafka: x, FranzGo: x}}
	folder := finished(t, r, r)
	folder.ID, folder.State, folder.Error, folder.Machine.CPU, folder.Versions = x, runfolder.Broken, x, x, map[string]string{x: x}
	folder.Target, folder.Retried = cluster.Target{Backend: x, Product: x, Version: x, Settings: map[string]string{x: x}}, []runfolder.Result{r}

	var lines strings.Builder
	for _, kind := range []history.Type{history.Step, history.Settings, history.Timer, history.Topic, history.Assign, history.Send, history.Process, history.Fault, history.Read} {
		require.NoError(t, json.NewEncoder(&lines).Encode(history.Event{
			Type: kind, Case: x, Actor: x, Name: x, Topic: x, Group: x, Key: &x, Status: history.Acked, Partitions: []int32{0}, Settings: map[string]string{x: x},
		}))
	}
	require.NoError(t, folder.WriteFile(r.History, []byte(lines.String()+x+"\n")))
	require.NoError(t, folder.Save())
	return folder
}

// A browser checks the HTML too, in TestInABrowser.
func TestHostileTextStaysText(t *testing.T) {
	got := written(t, hostileRun(t))
	require.NotContains(t, got.html, "<img")
	require.Contains(t, got.html, "&lt;img src=x id=pwned")
	require.Contains(t, got.html, `"name":"\u003c/script\u003e`)

	var rendered strings.Builder
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rawhtml.WithUnsafe()))
	require.NoError(t, markdown.Convert([]byte(got.markdown), &rendered))
	for _, markup := range []string{"<img", "<a ", "<strong>b", "<code>", "<h1>d", "<!--", "\x1b"} {
		require.NotContains(t, rendered.String(), markup)
	}
	require.Contains(t, rendered.String(), "<td>&lt;/script&gt;&lt;/title&gt;&lt;img src=x id=pwned onerror=&quot;alert(1)&quot;&gt;&lt;!-- ]]&gt; &amp;amp; ' \\ | [a]")

	// XML cannot hold these two characters at all.
	require.Equal(t, strings.NewReplacer("\x1b", "\uFFFD", "\x00", "\uFFFD").Replace(hostile), got.suite(t).Cases[0].Failure.Message)
}

// replicated has the real run's results under many names, each with two clients and with repetitions.
func replicated(t testing.TB, experiments, repetitions int) *runfolder.Folder {
	folder := realRun(t)
	originals := folder.Results
	folder.Results = nil
	for i := range 2 * experiments * repetitions {
		n := i / 2 / repetitions
		r := originals[n%len(originals)]
		r.Experiment, r.Client, r.Repetition = fmt.Sprint(r.Experiment, "-", n), fmt.Sprint("client-", i%2), i/2%repetitions+1
		folder.Results = append(folder.Results, r)
	}
	return folder
}

func TestAWholeCatalogueStaysUnder10MB(t *testing.T) {
	html := written(t, replicated(t, 60, 20)).html
	require.Less(t, len(html), 10_000_000)
	require.NotContains(t, html, "to keep the report small")
}

func TestFailuresGetTheirPicturesFirst(t *testing.T) {
	folder := replicated(t, 4, 1)
	folder.Results[7].Outcome = check.Fail
	var out strings.Builder
	require.NoError(t, drawHTMLWithin(&out, folder, 1))
	cards := strings.Split(out.String(), "<article")
	require.Contains(t, cards[8], "<canvas")
	require.Equal(t, 7, strings.Count(out.String(), "to keep the report small"))
}

func TestTheFiguresOfPartsStandInTables(t *testing.T) {
	r := result("a/b", check.Pass)
	r.History = "history.jsonl"
	r.Count(fates.Arrived, 1)
	r.Count("worker-0.acked", 4321)
	r.Duration(fates.FaultCase(0)+".e2e_p99_during", time.Second)
	r.Rate("at1.5x", 7)
	folder := finished(t, r)
	var lines bytes.Buffer
	for _, e := range []history.Event{
		{T: time.Second, Type: history.Load, Value: 10},
		{T: 2 * time.Second, Type: history.Row},
		{T: 3 * time.Second, Start: 2 * time.Second, Type: history.Scheduled, Case: fates.FaultCase(0), Actor: "thevictim"},
		{Type: history.End, Status: history.Completed},
	} {
		require.NoError(t, json.NewEncoder(&lines).Encode(e))
	}
	require.NoError(t, folder.WriteFile(r.History, lines.Bytes()))

	got := written(t, folder)
	require.Contains(t, got.html, `<td class="whole">4321`)
	require.Contains(t, got.html, "<td>thevictim")
	for _, report := range []string{got.html, strings.ReplaceAll(got.markdown, `\`, "")} {
		for _, shown := range []string{"4321", "Latency around each fault", "thevictim", "at1.5x"} {
			require.Contains(t, report, shown)
		}
		require.NotContains(t, report, "worker-0.acked")
		require.NotContains(t, report, "e2e_p99_during")
	}
}
