package clusters

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

const exampleClusters = "../../../examples/clusters"

func TestTheExampleClusterFile(t *testing.T) {
	u := usertest.New(t)
	file, err := filepath.Abs(exampleClusters + "/kfake.yaml")
	require.NoError(t, err)
	said := u.Run(0, "run", "order/per-key", "--client", "franz-go", "--cluster", file, "--label", "<mine>", "--out", "out").Stdout.String()
	require.Contains(t, said, "\n<mine>, in ")
	require.Contains(t, u.Read("out/report.html"), "kafkalab on &lt;mine&gt;")
	require.Contains(t, u.Read("out/report.html"), "kfake (cluster file)")
	require.Contains(t, u.Read("out/logs/cluster-1/node-0.log"), "listening on")
	require.True(t, noClusterData(u))

	u.Write("kill.yaml", "load: {rate: 10}\nduration: 5s\nfaults:\n  - {at: 1s, do: kill, who: leader}\n")
	require.Contains(t, u.Run(2, "chaos", "kill.yaml", "--cluster", file).Stderr.String(), "keeps nothing across a restart")
}

func TestABrokerBehindAWrapper(t *testing.T) {
	u := usertest.New(t)
	built, err := exec.Command("go", "build", "-o", u.Path("lab/broker"), exampleClusters+"/kfake").CombinedOutput()
	require.NoError(t, err, "%s", built)
	u.Write("lab/start.sh", "#!/bin/sh\necho \"the licence is $LICENCE, and $PIN_PASSWORD\"\ncat \"$2\"\n./broker --port \"$1\" &\necho $! >pid\nwait\n")
	const file = `nodes: [0]
start: [./start.sh, "{port}", "{file.settings}"]
env: {LICENCE: "hunter2-{id}", PIN_PASSWORD: zq7}
files: {settings: "my id is {id}"}
timers: {broker.session.timeout.ms: 1234}
`
	u.Write("lab/broker.yaml", file)
	broker := func() []*ps.Process {
		pid, err := strconv.Atoi(strings.TrimSpace(u.Read("lab/pid")))
		require.NoError(t, err)
		return []*ps.Process{{Pid: int32(pid)}}
	}

	t.Run("env stays out of the run folder", func(t *testing.T) {
		u := u.In(t)
		u.Run(0, "run", "order/per-key", "--client", "franz-go", "--cluster", "lab/broker.yaml", "--out", "first")
		require.True(t, allGone(broker()))
		require.Contains(t, u.Read("first/logs/cluster-1/node-0.log"), "the licence is [hidden], and [hidden]\nmy id is 0")
		require.NoError(t, filepath.WalkDir(u.Path("first"), func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			require.NotContains(t, string(content), "hunter2", path)
			return err
		}))
	})
	t.Run("up takes faults", func(t *testing.T) {
		u := u.In(t)
		u.BringUp("--cluster", "lab/broker.yaml", "--label", "kept")
		first := broker()
		require.Contains(t, u.Run(0, "fault", "kill", "0").Stdout.String(), "kept is up")
		require.True(t, allGone(first))
		u.Run(0, "fault", "start", "0")
		require.Contains(t, u.Run(2, "fault", "isolate", "0").Stderr.String(), "peer_ports")
	})
	t.Run("probe shows the file's timers", func(t *testing.T) {
		require.Regexp(t, `broker.session.timeout.ms +1234`, u.In(t).Run(0, "probe", "--cluster", "lab/broker.yaml").Stdout.String())
	})
	t.Run("nothing outlives a lab that is killed", func(t *testing.T) {
		u := u.In(t)
		run := u.MidRun("--cluster", "lab/broker.yaml")
		require.False(t, allGone(broker()))
		require.NoError(t, run.Cmd.Process.Kill())
		usertest.Eventually(t, "the end of the broker and its data", func() bool { return allGone(broker()) && noClusterData(u) })
	})
	t.Run("a broker that leaves its process group ends too", func(t *testing.T) {
		u := u.In(t)
		u.Write("lab/jobs.sh", "#!/usr/bin/env bash\nset -m\n./broker --port \"$1\" &\necho $! >pid\nwait\n")
		u.Write("lab/jobs.yaml", strings.Replace(file, "start.sh", "jobs.sh", 1))
		u.Run(0, "run", "order/per-key", "--client", "franz-go", "--cluster", "lab/jobs.yaml")
		require.True(t, allGone(broker()))
	})
}

func TestABootThatFailsShowsTheEndOfTheLog(t *testing.T) {
	for keys, want := range map[string]string{
		`start: [sh, -c, "echo bad token $TOKEN; exit 3", "{port}"]`:       "node 1 died unplanned (exit status 3). The end of its log:\n    bad token [hidden]",
		`start: [sh, -c, "sleep 600 &", "{port}"]`:                         "must stay in the foreground). The end of its log: it is empty.",
		"prepare: [sh, -c, 'echo no $TOKEN; false']\nstart: [x, '{port}']": "prepare, on line 2, failed for node 1 (exit status 1). The end of its output:\n    no [hidden]",
	} {
		u := usertest.New(t)
		u.Write("broker.yaml", fmt.Sprintln("env: {TOKEN: hunter2}\n"+keys))
		require.Contains(t, u.Run(2, "run", "order/per-key", "--cluster", "broker.yaml", "--out", "out").Stderr.String(), want)
		require.NotContains(t, u.Read("out/run.json"), "hunter2")
		require.True(t, noClusterData(u))
	}
}
