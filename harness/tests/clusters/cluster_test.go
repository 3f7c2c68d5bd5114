package clusters

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func allGone(processes []*ps.Process) bool {
	return !slices.ContainsFunc(processes, func(p *ps.Process) bool {
		status, err := p.Status()
		return err == nil && !slices.Contains(status, ps.Zombie)
	})
}

func noClusterData(u *usertest.User) bool {
	left, err := os.ReadDir(filepath.Join(u.Home, "clusters"))
	return err == nil && len(left) == 0
}

func TestAClusterThatIsUp(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	require.False(t, u.Status().Up)
	u.Run(0, "up", "--topology", "split", "--broker-set", "log.retention.hours=2")
	t.Cleanup(func() { u.Run(0, "down") })
	require.Contains(t, u.Run(2, "up").Stderr.String(), "already up")
	nodes := u.Status().Nodes
	require.Len(t, nodes, 4)
	require.True(t, nodes[3].Controller && !nodes[3].Broker && !nodes[0].Controller)

	t.Run("a run comes back to it from a cluster with another layout", func(t *testing.T) {
		u.In(t).Run(0, "run", "order/per-key", "replication/acks", "replication/follower-stop", "--client", "franz-go")
	})

	t.Run("runs use it, and measure the reference facts", func(t *testing.T) {
		u := u.In(t)
		run := u.Run(0, "run", "order/repartition", "delivery/commit-before", "compaction/latest-per-key", "replication/high-watermark", "--out", "a run", "--seed", "7")
		require.Regexp(t, `expected 534 +observed 534 +\[moved_keys\]`, run.Stdout.String())
		require.NotContains(t, run.Stderr.String(), "\x1b", "a pipe gets plain lines")
		stored := u.Stored("a run")
		require.Equal(t, "4.1.2", stored.Target.Version)
		require.Equal(t, "2", stored.Target.Settings["log.retention.hours"])
		require.EqualValues(t, 7, stored.Seed)
		for _, r := range stored.Results {
			require.Equal(t, "pass", r.Outcome, r.Experiment)
		}
		require.Len(t, stored.Boots, 2, "an experiment that cuts the network gets a cluster of its own")
		for _, name := range []string{"report.html", "report.md", "junit.xml", "logs/cluster-1/node-4.log"} {
			require.NotEmpty(t, u.Read("a run/"+name))
		}
	})

	t.Run("verify judges the history, not run.json", func(t *testing.T) {
		u := u.In(t)
		u.Run(0, "verify", "a run")
		const file = "a run/delivery/commit-before/librdkafka-1/history.jsonl"
		whole := u.Read(file)
		u.Write(file, regexp.MustCompile(`(?m)^.*"type":"process".*"offset":77,.*\n`).ReplaceAllString(whole, ""))
		require.Regexp(t, `expected 35-39 +observed 35-39, 77 +\[lost_records\]`, u.Run(1, "verify", "a run").Stdout.String())
		u.Write(file, whole[:len(whole)/2])
		u.Run(2, "verify", "a run")
	})

	t.Run("faults by hand", func(t *testing.T) {
		u := u.In(t)
		for _, step := range [][2]string{{"pause", "paused"}, {"resume", "running"}, {"kill", "stopped"}} {
			u.Run(0, "fault", step[0], "2")
			require.Equal(t, step[1], u.Status().Nodes[1].State)
		}
		require.Contains(t, u.Run(2, "fault", "kill", "2").Stderr.String(), "it is stopped")
		require.Contains(t, u.Run(2, "fault", "kill", "9").Stderr.String(), "no node 9")
		require.Contains(t, u.Run(2, "run", "order").Stderr.String(), "fault heal 2")
		u.Run(0, "fault", "heal", "2")
		require.NotEqual(t, nodes[1].PID, u.Status().Nodes[1].PID)
	})

	var processes []*ps.Process
	for _, n := range u.Status().Nodes {
		processes = append(processes, &ps.Process{Pid: int32(n.PID)})
	}
	u.Run(0, "down")
	require.True(t, allGone(processes))
	require.True(t, noClusterData(u))
	require.False(t, u.Status().Up)
}

// The two labs also show that labs do not get in each other's way.
func TestAnEndedLabLeavesNothingRunning(t *testing.T) {
	usertest.NeedsKafka(t)
	t.Run("Ctrl-C", func(t *testing.T) {
		t.Parallel()
		u := usertest.New(t)
		run := u.MidRun("--backend", "jvm")
		children := run.Children("")
		require.NoError(t, run.Cmd.Process.Signal(os.Interrupt))
		run.Exits(3)
		require.True(t, allGone(children))
		require.True(t, noClusterData(u))
		stored := u.Stored("out")
		require.Equal(t, "interrupted", stored.State)
		require.Len(t, stored.Results, 1)
		require.FileExists(t, u.Path("out/report.html"))
	})
	t.Run("kill -9", func(t *testing.T) {
		t.Parallel()
		u := usertest.New(t)
		run := u.MidRun("--backend", "jvm")
		children := run.Children("")
		require.Len(t, run.Children("kafka.Kafka"), 3)
		require.NoError(t, run.Children("worker")[0].SendSignal(syscall.SIGSTOP))
		require.NoError(t, run.Cmd.Process.Kill())
		require.Eventually(t, func() bool { return allGone(children) && noClusterData(u) }, 20*time.Second, 20*time.Millisecond)
		require.Len(t, u.Stored("out").Results, 1)
		u.Run(3, "verify", "out")
	})
}

func TestABrokerThatDiesIsAnErrorWithItsLog(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	u.Run(0, "run", "order/per-key", "--backend", "jvm", "--client", "franz-go") // Fills the cache, if it is empty.
	jars, err := filepath.EvalSymlinks(filepath.Join(u.Home, "kafka", "4.1.2"))
	require.NoError(t, err)

	run := u.MidRun("--kafka-home", jars)
	require.NoError(t, run.Children("kafka.Kafka")[0].Kill())
	run.Exits(2)
	result := u.Stored("out").Results[1]
	require.Equal(t, "error", result.Outcome)
	require.Regexp(t, `(?s)node \d died unplanned \(signal: killed\). The end of its log:.*\] [A-Z]+ `, result.Reason)

	refused := u.Run(2, "run", "order", "--backend", "jvm", "--broker-set", "num.io.threads=many")
	require.Contains(t, refused.Stderr.String(), "Invalid value many for configuration num.io.threads")
	require.True(t, noClusterData(u))
}
