package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// copyFormat1 gives the user a real run of format 1, which every later release must open.
func (u *user) copyFormat1(name string) {
	require.NoError(u.t, os.CopyFS(u.path(name), os.DirFS("../../harness/internal/evidence/runfolder/testdata/format-1")))
}

func TestFormat1IsReportedAndVerified(t *testing.T) {
	u := newUser(t)
	u.copyFormat1("old run")
	before := u.read("old run/run.json")

	require.Equal(t, "Report: old run/report.html\n", u.run(0, "report", "old run").stdout.String())
	for _, file := range []string{"report.html", "report.md", "junit.xml"} {
		for _, result := range u.stored("old run").Results {
			require.Contains(t, u.read("old run/"+file), result.Experiment, file)
		}
	}
	require.Contains(t, u.read("old run/report.html"), "Processed once: 95. Twice or more: 5. Never: 0.")
	require.Contains(t, u.run(0, "verify", "old run").stdout.String(), "Every stored verdict follows from its history.")
	require.Equal(t, before, u.read("old run/run.json"))
}

func TestReportOfSeveralRunsIsATrend(t *testing.T) {
	u := newUser(t)
	u.copyFormat1("monday")
	u.write("tuesday/run.json", strings.Replace(u.read("monday/run.json"), u.stored("monday").ID, "tuesday", 1))

	require.Equal(t, "Trend: trend.html\n", u.run(0, "report", "monday", "tuesday").stdout.String())
	require.Contains(t, u.read("trend.html"), "Runs: 2")
	require.Contains(t, u.read("trend.html"), "<b>isr_shrink</b>")
	require.NoFileExists(t, u.path("monday/report.html"))

	u.run(0, "report", "monday", "--out", "trend.html")
	require.Contains(t, u.read("trend.html"), "Runs: 1")
}

func TestReportRefusesBadInput(t *testing.T) {
	u := newUser(t)
	u.copyFormat1("good")
	u.write("notes.html", "mine")
	u.write("cut/run.json", u.read("good/run.json")[:200])
	u.write("newer/run.json", `{"format": 99}`)
	u.write("foreign/run.json", `{"name": "build"}`)
	for args, message := range map[string]string{
		"":                             "use: kafkalab report RUN...",
		"cut":                          "cut/run.json is cut short",
		"good newer":                   "newer/run.json has format 99",
		"good foreign":                 "foreign/run.json was not written by kafkalab",
		"good absent":                  "absent/run.json does not exist",
		"good --out notes.html":        "notes.html exists and is not a trend report",
		"good --out absent/trend.html": "cannot write absent/trend.html",
	} {
		require.Contains(t, u.run(2, strings.Fields("report "+args)...).stderr.String(), message)
	}
	require.Equal(t, "mine", u.read("notes.html"))
	require.NoFileExists(t, u.path("trend.html"))
}

func TestABenchmarkOfFormat1IsReportedAndVerified(t *testing.T) {
	u := newUser(t)
	require.NoError(t, os.CopyFS(u.path("old"), os.DirFS("../../harness/internal/evidence/runfolder/testdata/format-1-bench")))
	u.run(0, "report", "old")
	require.Contains(t, u.read("old/report.html"), "Publish latency against throughput")
	require.Contains(t, u.run(0, "verify", "old").stdout.String(), "Every stored verdict follows from its history.")
}

func TestAScenarioOfFormat1IsReportedAndVerified(t *testing.T) {
	u := newUser(t)
	require.NoError(t, os.CopyFS(u.path("old"), os.DirFS("../../harness/internal/evidence/runfolder/testdata/format-1-chaos")))
	u.run(0, "report", "old")
	require.Contains(t, u.read("old/report.html"), "What became of the records")
	require.Contains(t, u.run(1, "verify", "old").stdout.String(), "Every stored verdict follows from its history.")
	u.run(0, "chaos", "old/scenario.yaml", "--backend", "kfake", "--dry-run")
}
