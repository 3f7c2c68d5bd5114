package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func TestEveryFaultStrikesKafkaAndLosesNothing(t *testing.T) {
	usertest.NeedsKafka(t)
	t.Parallel()
	u := usertest.New(t)
	result := runChaos(u, 0, `
duration: 20s
topic: {partitions: 3, config: {min.insync.replicas: 2}}
faults:
  - {at: 0s, do: drop-response, who: load}
  - {at: 0s, do: drop-response, who: app}
  - {at: 1s, do: delay, who: follower, by: 300ms, for: 1s}
  - {at: 1s, do: isolate, who: app, for: 3s}
  - {at: 2s, do: pause, who: coordinator, for: 1s}
  - {at: 4s, do: isolate, who: leader, for: 4s}
  - {at: 5s, do: stop, who: app, for: 1s}
  - {at: 9s, do: add-partitions, to: 5}
  - {at: 11s, do: rolling-restart}
`+orders+app(t, "reads new partitions whole", "instances: 2"), "--backend", "jvm")
	assert.GreaterOrEqual(t, result.Counts["acked"], 2000)
	history := u.Read("out/" + result.History)
	for name, times := range map[string]int{"drop-response": 2, "delay": 1, "cut": 1, "pause": 1, "isolate": 1, "stop": 4, "add-partitions": 1} {
		assert.Len(t, regexp.MustCompile(`"type":"fault".*"name":"`+name+`"`).FindAllString(history, -1), times, name)
	}
	assert.GreaterOrEqual(t, result.Metrics["fault_6.publish_p99_during"].Value, 2000.0, "an isolated leader confirms nothing until it is replaced")
}

// An isolated leader goes on acknowledging with acks=1, and throws that away when it rejoins.
func TestChaosBlamesKafkaForWhatAcksOneLoses(t *testing.T) {
	usertest.NeedsKafka(t)
	t.Parallel()
	u := usertest.New(t)
	result := runChaos(u, 1, "duration: 12s\nload: {rate: 100, acks: 1}\nfaults: [{at: 1s, do: isolate, who: leader}]", "--backend", "jvm", "--client", "librdkafka")
	assert.Contains(t, result.Reason, "so Kafka lost them")
}

// The examples run on an attached cluster, whose brokers a faults file kills.
func TestTheCarelessExamplesAreCaughtAndTheCarefulOnesPass(t *testing.T) {
	usertest.NeedsKafka(t)
	python, err := exec.Command("../../../scripts/python-env.sh").Output()
	require.NoError(t, err)
	for _, language := range []string{"go", "python"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t)
			u.Env = []string{"PATH=" + strings.TrimSpace(string(python)) + string(os.PathListSeparator) + os.Getenv("PATH")}
			u.Write("faults.yaml", fmt.Sprintf("kill: [%q, fault, kill, '{id}']\nstart: [%[1]q, fault, start, '{id}']\n", usertest.Program(t)))
			theirs := u.BringUp("--backend", "jvm", "--no-proxy")
			for name, status := range map[string]int{"careless": 1, "careful": 0} {
				scenario, err := filepath.Abs(filepath.Join("../../../examples/chaos", language, name+".yaml"))
				require.NoError(t, err)
				u.Run(status, "chaos", scenario, "--bootstrap", theirs, "--faults", "faults.yaml", "--out", name)
				result := u.Stored(name).Results[0]
				assert.GreaterOrEqual(t, result.Counts["acked"], 2000, name)
				assert.Equal(t, status == 1, result.Facts["any_lost"], name)
			}
		})
	}
}

func TestAResponseIsDroppedThoughAKillEndsTheConnectionThatWasCaught(t *testing.T) {
	usertest.NeedsKafka(t)
	t.Parallel()
	result := runChaos(usertest.New(t), 0, `
duration: 8s
load: {keys: 1}
faults:
  - {at: 2s, do: kill, who: leader, for: 3s}
  - {at: 2s, do: drop-response, who: load}
`, "--backend", "jvm")
	assert.Positive(t, result.Counts["acked"])
}

func TestChaosSaysThatAnAppsOutputWasConfirmedAndThenTruncated(t *testing.T) {
	usertest.NeedsKafka(t)
	t.Parallel()
	// The load goes to the app itself, so that no stalled input or commit keeps it from writing to the isolated leader.
	result := runChaos(usertest.New(t), 1, "duration: 10s\ndrain: 20s\nfaults: [{at: 1s, do: isolate, who: leader}]\n"+overHTTP+app(t, "server that sends with acks=1", ""), "--backend", "jvm")
	assert.Contains(t, result.Reason, "with acks=1, and took it as written")
}
