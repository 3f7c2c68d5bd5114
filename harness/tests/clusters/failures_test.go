package clusters

// What goes wrong around the lab; docs/reference/limits.md has the table.

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/tests/usertest"
)

// keptItsFirstResult requires a broken run with its reports, and a first result that still follows from its history.
func keptItsFirstResult(u *usertest.User, out string) {
	u.T.Helper()
	stored := u.Stored(out)
	require.Equal(u.T, "broken", stored.State)
	require.Equal(u.T, "pass", stored.Results[0].Outcome)
	for _, later := range stored.Results[1:] {
		require.Equal(u.T, "error", later.Outcome)
	}
	require.Contains(u.T, u.Read(out+"/report.html"), stored.Results[0].Experiment)
	require.Contains(u.T, u.Run(2, "verify", out).Stdout.String(), "Every stored verdict follows")
}

func TestATargetThatVanishesEndsTheRun(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t)
	run := u.MidRun(d.Args()...)
	d.Close()
	said := run.Exits(2).Stderr.String()
	require.Contains(t, said, "kafkalab: the target is gone or unhealthy, so the run stops; run again once it is back")
	require.Contains(t, said, "stopped answering")
	require.Contains(t, said, "`kafkalab clean`")
	keptItsFirstResult(u, "out")
}

func TestDownDuringARunLeavesNothingToClean(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Run(0, "up", "--backend", "kfake")
	t.Cleanup(func() { u.Run(0, "down") })
	manifests := func() []string {
		found, err := filepath.Glob(filepath.Join(u.Home, "manifests", "*"))
		require.NoError(t, err)
		return found
	}
	run := u.MidRun()
	require.Len(t, manifests(), 1)
	u.Run(0, "down")
	said := run.Exits(2).Stderr.String()
	require.Contains(t, said, "the cluster that was up has gone down")
	require.NotContains(t, said, "`kafkalab clean`")
	require.Empty(t, manifests())
	keptItsFirstResult(u, "out")
}

func TestTwoLabsShareAHomeAndATargetButNoFolder(t *testing.T) {
	u, d := usertest.New(t), usertest.NewDouble(t)
	first, goOn := u.HeldRun(d, "first")
	require.Contains(t, u.Run(2, d.Args("run", "order/per-key", "--out", "first")...).Stderr.String(), "give --out a new or empty folder")
	second := u.Start(d.Args("run", "order/per-key", "--out", "second")...)
	usertest.Eventually(t, "the second lab's cluster", func() bool { return strings.Contains(second.Stderr.String(), "is ready") })
	goOn()
	first.Exits(0)
	second.Exits(0)
	require.Empty(t, d.Holds())
}

func TestAClosedTerminalCleansUpUnlessNohupProtectsTheRun(t *testing.T) {
	for wrapper, want := range map[string]string{"env": "interrupted", "nohup": "finished"} {
		t.Run(wrapper, func(t *testing.T) {
			t.Parallel()
			u, d := usertest.New(t), usertest.NewDouble(t)
			var run atomic.Pointer[os.Process]
			// The second hang-up, which is the shell's, comes while the lab cleans up.
			for _, key := range []kmsg.Key{kmsg.Produce, kmsg.DeleteTopics} {
				usertest.On(d, key, func(kmsg.Request) kmsg.Response { _ = run.Load().Signal(syscall.SIGHUP); return nil })
			}
			started := u.Command(wrapper, d.Args(usertest.Program(t), "run", "order/per-key", "--repeat", "3", "--jobs", "1", "--out", "out")...).Start()
			run.Store(started.Cmd.Process)
			_ = started.Cmd.Wait()
			require.Equal(t, want, u.Stored("out").State, "%s", &started.Stderr)
			require.Empty(t, d.Holds())
		})
	}
}

func TestRunningOutOfFilesIsTheLabsOwnTrouble(t *testing.T) {
	t.Parallel()
	u, d := usertest.New(t), usertest.NewDouble(t)
	run := u.Command("sh", d.Args("-c", `ulimit -n 48 && exec "$@"`, "sh", usertest.Program(t), "run", "order/per-key", "--client", "franz-go", "--repeat", "16", "--jobs", "16", "--out", "out")...).Start().Exits(2)
	said := run.Stdout.String() + run.Stderr.String()
	require.Contains(t, said, "the lab itself ran out of open files, of which it may have 48")
	require.NotContains(t, said, "the target is gone")
	require.NotContains(t, said, "FAIL")
}
