package results

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// copyFormat1 gives the user a real run of format 1, which every later release must open.
func copyFormat1(u *usertest.User, name string) {
	require.NoError(u.T, os.CopyFS(u.Path(name), os.DirFS("../../internal/evidence/runfolder/testdata/format-1")))
}

func TestFormat1IsReportedAndVerified(t *testing.T) {
	u := usertest.New(t)
	copyFormat1(u, "old run")
	before := u.Read("old run/run.json")

	require.Equal(t, "Report: old run/report.html\n", u.Run(0, "report", "old run").Stdout.String())
	for _, file := range []string{"report.html", "report.md", "junit.xml"} {
		for _, result := range u.Stored("old run").Results {
			require.Contains(t, u.Read("old run/"+file), result.Experiment, file)
		}
	}
	require.Contains(t, u.Read("old run/report.html"), "Processed once: 95. Twice or more: 5. Never: 0.")
	require.Contains(t, u.Run(0, "verify", "old run").Stdout.String(), "Every stored verdict follows from its history.")
	require.Equal(t, before, u.Read("old run/run.json"))
}

func TestReportOfSeveralRunsIsATrend(t *testing.T) {
	u := usertest.New(t)
	copyFormat1(u, "monday")
	u.Write("tuesday/run.json", strings.Replace(u.Read("monday/run.json"), u.Stored("monday").ID, "tuesday", 1))

	require.Equal(t, "Trend: trend.html\n", u.Run(0, "report", "monday", "tuesday").Stdout.String())
	require.Contains(t, u.Read("trend.html"), "Runs: 2")
	require.Contains(t, u.Read("trend.html"), "<b>isr_shrink</b>")
	require.NoFileExists(t, u.Path("monday/report.html"))

	u.Run(0, "report", "monday", "--out", "trend.html")
	require.Contains(t, u.Read("trend.html"), "Runs: 1")
}

func TestReportRefusesBadInput(t *testing.T) {
	u := usertest.New(t)
	copyFormat1(u, "good")
	u.Write("notes.html", "mine")
	u.Write("cut/run.json", u.Read("good/run.json")[:200])
	u.Write("newer/run.json", `{"format": 99}`)
	u.Write("foreign/run.json", `{"name": "build"}`)
	for args, message := range map[string]string{
		"":                             "use: kafkalab report RUN...",
		"cut":                          "cut/run.json is cut short",
		"good newer":                   "newer/run.json has format 99",
		"good foreign":                 "foreign/run.json was not written by kafkalab",
		"good absent":                  "absent/run.json does not exist",
		"good --out notes.html":        "notes.html exists and is not a trend report",
		"good --out absent/trend.html": "cannot write absent/trend.html",
	} {
		require.Contains(t, u.Run(2, strings.Fields("report "+args)...).Stderr.String(), message)
	}
	require.Equal(t, "mine", u.Read("notes.html"))
	require.NoFileExists(t, u.Path("trend.html"))
}

func TestABenchmarkOfFormat1IsReportedAndVerified(t *testing.T) {
	u := usertest.New(t)
	require.NoError(t, os.CopyFS(u.Path("old"), os.DirFS("../../internal/evidence/runfolder/testdata/format-1-bench")))
	u.Run(0, "report", "old")
	require.Contains(t, u.Read("old/report.html"), "Publish latency against throughput")
	require.Contains(t, u.Run(0, "verify", "old").Stdout.String(), "Every stored verdict follows from its history.")
}

func TestAScenarioOfFormat1IsReportedAndVerified(t *testing.T) {
	u := usertest.New(t)
	require.NoError(t, os.CopyFS(u.Path("old"), os.DirFS("../../internal/evidence/runfolder/testdata/format-1-chaos")))
	u.Run(0, "report", "old")
	require.Contains(t, u.Read("old/report.html"), "What became of the records")
	require.Contains(t, u.Run(1, "verify", "old").Stdout.String(), "Every stored verdict follows from its history.")
	u.Run(0, "chaos", "old/scenario.yaml", "--backend", "kfake", "--dry-run")
}
