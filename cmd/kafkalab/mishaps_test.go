package main

// What goes wrong around the lab; docs/limits.md has the table.

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// heldRun is a run of two results on a double, which holds the second back until goOn is called.
func (u *user) heldRun(d *double, out string) (run *invocation, goOn func()) {
	release := make(chan struct{})
	on(d, kmsg.CreateTopics, func(*kmsg.CreateTopicsRequest) kmsg.Response {
		if _, err := os.Stat(u.path(out + "/order/per-key/franz-go-2")); err == nil {
			d.SleepControl(func() {
				select {
				case <-release:
				case <-d.t.Context().Done():
				}
			})
		}
		return nil
	})
	run = u.start(d.args("run", "order/per-key", "--client", "franz-go", "--repeat", "2", "--jobs", "1", "--out", out)...)
	eventually(u.t, "the second attempt", func() bool {
		_, err := os.Stat(u.path(out + "/order/per-key/franz-go-2/history.jsonl"))
		return err == nil
	})
	return run, func() { close(release) }
}

// keptItsFirstResult requires a broken run with its reports, and a first result that still follows from its history.
func (u *user) keptItsFirstResult(out string) {
	u.t.Helper()
	stored := u.stored(out)
	require.Equal(u.t, "broken", stored.State)
	require.Equal(u.t, "pass", stored.Results[0].Outcome)
	for _, later := range stored.Results[1:] {
		require.Equal(u.t, "error", later.Outcome)
	}
	require.Contains(u.t, u.read(out+"/report.html"), stored.Results[0].Experiment)
	require.Contains(u.t, u.run(2, "verify", out).stdout.String(), "Every stored verdict follows")
}

func TestATargetThatVanishesEndsTheRun(t *testing.T) {
	t.Parallel()
	u, d := newUser(t), newDouble(t)
	run := u.midRun(d.args()...)
	d.Close()
	said := run.exits(2).stderr.String()
	require.Contains(t, said, "kafkalab: the target is gone or unhealthy, so the run stops; run again once it is back")
	require.Contains(t, said, "stopped answering")
	require.Contains(t, said, "`kafkalab clean`")
	u.keptItsFirstResult("out")
}

func TestDownDuringARunLeavesNothingToClean(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, "up", "--backend", "kfake")
	t.Cleanup(func() { u.run(0, "down") })
	manifests := func() []string {
		found, err := filepath.Glob(filepath.Join(u.home, "manifests", "*"))
		require.NoError(t, err)
		return found
	}
	run := u.midRun()
	require.Len(t, manifests(), 1)
	u.run(0, "down")
	said := run.exits(2).stderr.String()
	require.Contains(t, said, "the cluster that was up has gone down")
	require.NotContains(t, said, "`kafkalab clean`")
	require.Empty(t, manifests())
	u.keptItsFirstResult("out")
}

func TestTwoLabsShareAHomeAndATargetButNoFolder(t *testing.T) {
	u, d := newUser(t), newDouble(t)
	first, goOn := u.heldRun(d, "first")
	require.Contains(t, u.run(2, d.args("run", "order/per-key", "--out", "first")...).stderr.String(), "give --out a new or empty folder")
	second := u.start(d.args("run", "order/per-key", "--out", "second")...)
	eventually(t, "the second lab's cluster", func() bool { return strings.Contains(second.stderr.String(), "is ready") })
	goOn()
	first.exits(0)
	second.exits(0)
	require.Empty(t, d.holds())
}
