package chaos

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/tests/usertest"
)

func needsLinux(t *testing.T) {
	usertest.NeedsKafka(t)
	if runtime.GOOS != "linux" {
		t.Skip("watching a broker's writes needs Linux")
	}
}

func TestAPowerCutLosesWhatWasReadUnlessItWasFlushed(t *testing.T) {
	needsLinux(t)
	const scenario = `
duration: 4s
topic: {partitions: 2, config: {min.insync.replicas: 2%s}}
load: {rate: 100}
faults: [{at: 3s, do: power-cut, who: all, for: 100ms}]
expect: {lost: 0%s}`
	t.Run("unflushed", func(t *testing.T) {
		t.Parallel()
		u := usertest.New(t)
		result := runChaos(u, 1, fmt.Sprintf(scenario, "", ", lost_commits: 0"), "--backend", "jvm", "--seed", "1")
		assert.Regexp(t, `so Kafka lost them; the reader had seen \d+ of them`, result.Reason)
		assert.Contains(t, result.Reason, "had been acknowledged")
		assert.Contains(t, u.Run(1, "verify", "out").Stdout.String(), "Every stored verdict follows from its history.")
	})
	t.Run("flushed", func(t *testing.T) {
		t.Parallel()
		runChaos(usertest.New(t), 0, fmt.Sprintf(scenario, ", flush.messages: 1", ""), "--backend", "jvm", "--seed", "1")
	})
}

func TestRecordsThatRetentionTakesTooEarlyAreLost(t *testing.T) {
	needsLinux(t)
	if _, err := cluster.Faketime(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	result := runChaos(usertest.New(t), 1, "duration: 5s\ntopic: {config: {retention.ms: 3600000}}\nfaults: [{at: 1s, do: skew-clock, who: leader, by: 2h}]", "--backend", "jvm")
	assert.Contains(t, result.Reason, "the reader had seen")
}

func TestEachFaultOfOneBrokerLosesNothing(t *testing.T) {
	needsLinux(t)
	if _, err := cluster.Faketime(); err != nil {
		t.Skip(err)
	}
	u := usertest.New(t)
	result := runChaos(u, 0, `
duration: 30s
topic: {partitions: 3, config: {min.insync.replicas: 2}}
load: {rate: 100}
faults:
  - {at: 0s, do: move-leaders}
  - {at: 0s, do: reassign}
  - {at: 1s, do: skew-clock, who: 3, by: -10m, for: 1s}
  - {at: 3s, do: fill-disk, who: 1, for: 100ms}
  - {at: 4s, do: corrupt-log, who: 1, for: 100ms}
  - {at: 20s, do: add-broker}
  - {at: 20s, do: remove-broker, who: 2}
  - {at: 28s, do: wipe-disk, who: 3, for: 100ms}
expect: {lost: 0, lost_commits: 0}`, "--backend", "jvm", "--topology", "split")
	history := u.Read("out/" + result.History)
	for _, name := range []string{"move-leaders", "reassign", "skew-clock", "fill-disk", "corrupt-log", "add-broker", "remove-broker", "wipe-disk"} {
		assert.Len(t, regexp.MustCompile(`"type":"fault".*"name":"`+name+`"`).FindAllString(history, -1), 1, name)
	}
	assert.Contains(t, result.Reason, "broker-1 exited by itself")
}

func TestAnUpgradeIsRehearsedWithAnApp(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	runChaos(u, 0, fmt.Sprintf("duration: 2s\nfaults: [{at: 1s, do: upgrade, to: %s}, {at: 1s, do: finalize}]\n", cluster.DefaultVersion)+orders+app(t, "relays", ""), "--kafka", "3.9.1")
	for _, want := range []string{`broker-3 \| 3.9.1, then ` + cluster.DefaultVersion, `transaction.version \|.* none → 2`, `num.recovery.threads.per.data.dir \|.* 1 → 2`, `Produce \|.* 0 to 11 → `} {
		assert.Regexp(t, want, u.Read("out/report.md"))
	}
}

// The scenario has the cluster that is up as it would have someone else's.
func TestAnUpgradeOfAnAttachedClusterIsReported(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	bootstrap := regexp.MustCompile(`bootstrap: (\S+)`).FindStringSubmatch(u.Run(0, "up", "--kafka", "3.9.1", "--no-proxy").Stdout.String())[1]
	defer u.Run(0, "down")
	assert.Contains(t, u.Run(2, "fault", "power-cut", "1").Stderr.String(), "without --no-proxy")

	u.Write("s.yaml", "duration: 10m\nload: {rate: 20}\nfaults: [{at: 0s, do: move-leaders}]")
	scenario := u.Start("chaos", "s.yaml", "--bootstrap", bootstrap, "--out", "out")
	usertest.Eventually(t, "the load has begun", func() bool { return strings.Contains(scenario.Stderr.String(), "move-leaders") })
	assert.Contains(t, u.Run(0, "fault", "upgrade", "2", "--to", cluster.DefaultVersion).Stdout.String(), "running ("+cluster.DefaultVersion+")")
	usertest.Eventually(t, "the run has noticed", func() bool { return strings.Contains(scenario.Stderr.String(), "broker-2 has changed during the run") })
	assert.Contains(t, u.Run(2, "fault", "remove-broker", "1").Stderr.String(), "add a broker first")
	assert.Contains(t, u.Run(2, "fault", "finalize").Stderr.String(), "upgrade every node first")
	assert.NoError(t, scenario.Cmd.Process.Signal(os.Interrupt))
	scenario.Exits(2)
}
