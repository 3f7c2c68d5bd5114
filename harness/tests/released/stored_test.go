// Package released holds the program to what users stored with each release. See docs/contributing/releasing.md.
package released

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// withEachRelease gives a user the files of one release, and those in testdata/written, which have every key.
func withEachRelease(t *testing.T, test func(*testing.T, *usertest.User)) {
	archives, err := filepath.Glob("testdata/stored-*.tar.gz")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			u := usertest.New(t)
			archive, err := os.Open(name)
			require.NoError(t, err)
			defer archive.Close()
			tar := exec.Command("tar", "-x", "-z", "-f", "-", "-C", u.Dir)
			tar.Stdin, tar.Stderr = archive, os.Stderr
			require.NoError(t, tar.Run())
			require.NoError(t, os.CopyFS(u.Dir, os.DirFS("testdata/written")))
			test(t, u)
		})
	}
}

func filesOf(t *testing.T, u *usertest.User, pattern string) []string {
	files, err := filepath.Glob(u.Path(pattern))
	require.NoError(t, err)
	require.NotEmpty(t, files, pattern)
	return files
}

func TestRunFoldersVerifyReportAndCompare(t *testing.T) {
	withEachRelease(t, func(t *testing.T, u *usertest.User) {
		for _, run := range []string{"catalogue", "bench", "chaos"} {
			t.Run(run, func(t *testing.T) {
				u := u.In(t)
				before, results := u.Read(run+"/run.json"), u.Stored(run).Results
				require.NotEmpty(t, results)
				require.Contains(t, u.Run(0, "verify", run).Stdout.String(), "Every stored verdict follows from its history.")
				u.Run(0, "report", run)
				for _, file := range []string{"report.html", "junit.xml"} {
					report := u.Read(run + "/" + file)
					for _, result := range results {
						require.Contains(t, report, result.Experiment, file)
					}
				}
				require.Regexp(t, `Behaviour: \d+ same\.`, u.Run(0, "compare", run, run).Stdout.String())
				require.Equal(t, before, u.Read(run+"/run.json"))
			})
		}
	})
}

func TestABaselineAndKnownDifferencesGateANewRun(t *testing.T) {
	withEachRelease(t, func(t *testing.T, u *usertest.User) {
		u.Run(0, "report", "baseline", "catalogue")
		u.Run(0, "compare", "baseline", "baseline", "--gate", "behaviour")
		// kfake fails compaction/latest-per-key, which passed in the baseline.
		u.Run(1, "run", "order/per-key", "compaction/latest-per-key", "--backend", "kfake", "--out", "new")
		gate := []string{"compare", "baseline", "new", "--gate", "behaviour", "--only", "order/per-key,compaction/latest-per-key"}
		u.Run(1, gate...)
		said := u.Run(0, append(gate, "--known", "known.yaml")...).Stdout.String()
		require.Contains(t, said, "2 same")
		require.Contains(t, said, "accepted: kfake drops the tombstone")
	})
}

func TestScenariosOpen(t *testing.T) {
	usertest.NeedsKafka(t) // Only its jars: no other backend can have every fault.
	withEachRelease(t, func(t *testing.T, u *usertest.User) {
		for _, pattern := range []string{"scenarios/*.yaml", "chaos/scenario.yaml", "examples/chaos/*.yaml", "examples/chaos/*/*.yaml"} {
			for _, file := range filesOf(t, u, pattern) {
				require.Contains(t, u.Run(0, "chaos", file, "--backend", "jvm", "--dry-run").Stdout.String(), "chaos/scenario", file)
			}
		}
	})
}

// A dry run reads the file, and runs none of its commands.
func TestFaultsFilesOpen(t *testing.T) {
	withEachRelease(t, func(t *testing.T, u *usertest.User) {
		d := usertest.NewDouble(t)
		for _, pattern := range []string{"faults.yaml", "examples/faults/*.yaml"} {
			for _, file := range filesOf(t, u, pattern) {
				u.Run(0, d.Args("run", "replication/follower-kill", "--faults", file, "--dry-run")...)
			}
		}
	})
}
