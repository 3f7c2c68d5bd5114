package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/report/compare"
	"kafkalab/harness/tests/usertest"
)

// runScript runs one of scripts/ in the user's folder, with this program as bin/kafkalab unless there is one.
func runScript(u *usertest.User, status int, name string, variables ...string) *usertest.Invocation {
	u.T.Helper()
	if _, err := os.Stat(u.Path("bin")); err != nil {
		require.NoError(u.T, os.Mkdir(u.Path("bin"), 0o700))
		require.NoError(u.T, os.Symlink(usertest.Program(u.T), u.Path("bin/kafkalab")))
	}
	path, err := filepath.Abs("../../../scripts/" + name)
	require.NoError(u.T, err)
	i := u.Command(path)
	// Not the whole environment: under make, it may hold ARGS or TARGET.
	i.Cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "KAFKALAB_HOME=" + u.Home}, variables...)
	require.NoError(u.T, i.Cmd.Start())
	return i.Exits(status)
}

func TestLabScript(t *testing.T) {
	u := usertest.New(t)
	require.Contains(t, runScript(u, 0, "lab.sh", "ARGS='*/per-key' --dry-run").Stdout.String(), "order/per-key")

	both := []string{"TARGET=kfake", "ARGS=order/per-key", "BUNDLED_ARGS=--backend kfake", "OUT=my lab"}
	require.Contains(t, runScript(u, 0, "lab.sh", both...).Stdout.String(), "Behaviour: 2 same.")
	require.Contains(t, u.Read("my lab/comparison.html"), "Behaviour: 2 same.")
	require.Contains(t, runScript(u, 2, "lab.sh", both...).Stderr.String(), "my lab is not empty")

	for _, mistake := range []string{"CONFIG=none.properties", "TARGET=127.0.0.1:no-port", "TARGET_ARGS=--kafka 4.2.1", "ARGS=no/such", "ARGS=--out x"} {
		runScript(u, 2, "lab.sh", "TARGET=kfake", "BUNDLED_ARGS=--backend kfake", mistake)
		require.NoDirExists(t, u.Path("results"), "%s must stop the script before the bundled run", mistake)
	}
}

// No real target fails on demand, so this stands in for the program, and exits as it is told.
const exitingAsTold = `#!/bin/sh
case "$*" in
*--dry-run | probe*) exit 0 ;;
*"--gate speed"*) echo "compared $VERDICT"; exit "$SPEED" ;;
compare*) echo compared; exit "${COMPARED:-0}" ;;
esac
for out; do :; done
mkdir -p "$out" && touch "$out/run.json"
case $out in */target) exit "$ON_TARGET" ;; *) exit "$RAN" ;; esac
`

func TestLabScriptFailsOnlyIfTheLabBrokeOrKafkaFailed(t *testing.T) {
	for statuses, want := range map[string]int{"0 1 1": 0, "0 3 3": 0, "1 0 1": 1, "1 2 2": 1, "0 2 1": 2, "0 0 2": 2, "2 0 0": 2, "3 0 3": 3} {
		u, s := usertest.New(t), strings.Fields(statuses)
		u.Write("bin/kafkalab", exitingAsTold)
		runScript(u, want, "lab.sh", "TARGET=kfake", "RAN="+s[0], "ON_TARGET="+s[1], "COMPARED="+s[2])
	}
}

func TestNightlyScriptFailsOnTheRunOrItsSpeed(t *testing.T) {
	for statuses, want := range map[string]int{"0 0": 0, "0 1": 1, "0 3": 0, "1 0": 1, "3 3": 3} {
		u, s := usertest.New(t), strings.Fields(statuses)
		u.Write("bin/kafkalab", exitingAsTold)
		u.Write("yesterday/run.json", "")
		runScript(u, want, "nightly.sh", "PREVIOUS=yesterday", "RAN="+s[0], "SPEED="+s[1])
	}
	u := usertest.New(t)
	u.Write("bin/kafkalab", exitingAsTold)
	u.Write("yesterday/run.json", "")
	runScript(u, 3, "nightly.sh", "PREVIOUS=yesterday", "RAN=0", "SPEED=3", "VERDICT="+string(compare.Stolen))
}

func TestBaselineAndNightlyScripts(t *testing.T) {
	u := usertest.New(t)
	night := func(status int, out string, more ...string) string {
		runScript(u, status, "nightly.sh", append([]string{"ARGS=" + quickOnKfake, "REPEAT=2", "OUT=" + out}, more...)...)
		return u.Read(out + "/summary.md")
	}
	require.Contains(t, runScript(u, 2, "nightly.sh", "ARGS="+quickOnKfake).Stderr.String(), "make baseline")

	runScript(u, 0, "baseline.sh", "ARGS=order/repartition "+quickOnKfake, "OUT=first")
	require.NotContains(t, u.Read("results/baseline/run.json"), filepath.Dir(u.Dir))
	edited(u, "results/baseline", "results/baseline", `"cores": `, `"cores": 1`)
	summary := night(0, "monday")
	require.Contains(t, summary, "Behaviour: 2 same.")
	require.Contains(t, summary, "Speed was not gated")
	require.Len(t, u.Stored("monday").Results, 4)

	edited(u, "results/baseline", "results/baseline", `"partitions_used": 2`, `"partitions_used": 77`)
	require.Contains(t, night(1, "tuesday"), "| 77 | 2 |")
	u.Write("results/baseline/known.yaml", "- {experiment: order/per-key, reason: on purpose}")
	require.Contains(t, night(0, "wednesday", "PREVIOUS=tuesday"), "Speed against the previous run")

	u.Write("cut/run.json", u.Read("tuesday/run.json")[:500])
	require.Contains(t, runScript(u, 2, "nightly.sh", "ARGS="+quickOnKfake, "PREVIOUS=cut", "OUT=thursday").Stderr.String(), "cut/run.json is cut short")
	require.NoDirExists(t, u.Path("thursday"))

	kept := u.Read("results/baseline/run.json")
	edited(u, "first", "first", `"state": "finished"`, `"state": "interrupted"`)
	runScript(u, 3, "baseline.sh", "FROM=first")
	require.Equal(t, kept, u.Read("results/baseline/run.json"))
}

// A renamed experiment would otherwise fail only at night.
func TestTheBaselineIsOfThisCatalogue(t *testing.T) {
	baseline, err := filepath.Abs("../../../results/baseline")
	require.NoError(t, err)
	u := usertest.New(t)
	u.Run(0, "compare", baseline, baseline, "--gate", "behaviour")
	text, err := os.ReadFile(filepath.Join(baseline, "run.json"))
	require.NoError(t, err)
	u.Write("baseline/run.json", string(text))
	plan := []string{"run", "--dry-run", "--backend", "kfake"}
	for _, r := range u.Stored("baseline").Results {
		plan = append(plan, r.Experiment)
	}
	u.Run(0, plan...)
}
