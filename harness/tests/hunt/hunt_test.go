// Package hunt tests the command of that name, as a user runs it.
package hunt

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/tests/usertest"
)

func firstFinding(u *usertest.User, out string) check.Finding {
	folder, err := runfolder.Open(u.Path(out))
	require.NoError(u.T, err)
	return folder.Results[slices.IndexFunc(folder.Results, func(r runfolder.Result) bool { return r.Outcome == check.Fail })].Findings[0]
}

func TestAFindingIsShrunkAndReplayed(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches and shrinks for a minute")
	}
	t.Parallel()
	u := usertest.New(t)
	said := u.Run(1, "hunt", "--backend", "kfake", "--idempotence", "off", "--inject", "drop-response", "--seed", "1", "--shrink-for", "50s", "--out", "found").Stdout.String()
	assert.Regexp(t, `drop-response of a client +[1-9]`, said)
	assert.Contains(t, said, "FAULT: Produce of app-")
	assert.Contains(t, said, "--replay repro.yaml --backend kfake")
	assert.Contains(t, said, u.Read("found/hunt.txt"))
	assert.Equal(t, check.BlameSettings, firstFinding(u, "found").Blame)
	assert.Contains(t, u.Read("found/repro.yaml"), "idempotence: false")
	assert.Contains(t, u.Run(1, "verify", "found").Stdout.String(), "Every stored verdict follows from its history.")

	u.Run(1, "hunt", "--replay", "found/repro.yaml", "--backend", "kfake", "--out", "again")
	assert.Contains(t, u.Run(2, "chaos", "found/repro.yaml").Stderr.String(), "kafkalab hunt --replay found/repro.yaml")
}

func TestRoundsThatPassLeaveOnlyTheLastHistory(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays three rounds")
	}
	t.Parallel()
	u := usertest.New(t)
	u.Write("round.yaml", `
duration: 2s
hunt: {workload: transactions, rounds: 3}
faults:
  - {at: 0s, when: open-transaction, do: kill, who: app, for: 100ms}
  - {at: 0s, when: election, do: pause, who: app, for: 100ms}
  - {at: 0s, do: drop-response, request: DeleteAcls}`)
	said := u.Run(0, "hunt", "--replay", "round.yaml", "--backend", "kfake", "--out", "out").Stdout.String()
	for _, want := range []string{"Tried 3 rounds", `kill of a client +[1-3]`, `pause of a client +0 +3`, `drop-response of a client +0 +3`, "Nothing was found"} {
		assert.Regexp(t, want, said)
	}
	kept, _ := filepath.Glob(u.Path("out/hunt/round/*"))
	assert.Len(t, kept, 1)
	u.Run(0, "verify", "out")

	u.Write("miss.yaml", "duration: 1s\nhunt: {}\nfaults: [{at: 0s, do: drop-response, request: EndTxn}]")
	assert.Contains(t, u.Run(3, "hunt", "--replay", "miss.yaml", "--backend", "kfake").Stdout.String(), "every fault missed")
}

func TestKafkaLetsADelayedEndTxnIntoTheNextTransaction(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	repro, err := filepath.Abs("../../../examples/hunt/delayed-end-txn.yaml")
	require.NoError(t, err)
	assert.Contains(t, u.Run(1, "hunt", "--replay", repro, "--out", "out").Stdout.String(), "FAULT: EndTxn of app-")
}

func TestBrokersAndTheRequestsBetweenThemAreStruck(t *testing.T) {
	usertest.NeedsKafka(t)
	u := usertest.New(t)
	u.Write("round.yaml", `
duration: 12s
faults:
  - {at: 0s, do: delay-request, who: brokers, request: Fetch, by: 50ms}
  - {at: 0s, do: refuse-request, who: brokers, request: BrokerHeartbeat, code: 41}
  - {at: 0s, do: isolate, who: leader, for: 5s}
  - {at: 0s, when: election, do: stop, who: app, for: 100ms}
hunt: {}`)
	// Such a round can meet a real bug, such as KAFKA-20634. So it must be judged, but need not pass.
	replay := u.Start("hunt", "--replay", "round.yaml", "--out", "out")
	_ = replay.Cmd.Wait()
	said := replay.Stdout.String()
	require.Contains(t, []int{0, 1}, replay.Cmd.ProcessState.ExitCode(), said)
	for _, want := range []string{"BrokerHeartbeat between brokers 1, Fetch between brokers 1", `isolate of brokers +1`, `stop of a client +1 +0 +1`} {
		assert.Regexp(t, want, said)
	}
}

func TestBadFlagsNameTheRemedy(t *testing.T) {
	t.Parallel()
	u := usertest.New(t)
	u.Write("plain.yaml", "duration: 5s")
	u.Write("app.yaml", "hunt: {}\nexpect: {lost: 0}")
	for want, args := range map[string][]string{
		"use --workload queue":              {"--workload", "transactions", "--acks", "1"},
		"leave --idempotence out":           {"--idempotence", "on", "--acks", "0"},
		"--inject upgrade:":                 {"--inject", "upgrade"},
		"this target cannot have wipe-disk": {"--inject", "wipe_disk", "--backend", "kfake"},
		"leave cleanup.policy out":          {"--topic-set", "cleanup.policy=compact"},
		"change them there":                 {"--replay", "plain.yaml", "--acks", "1"},
		"with `kafkalab chaos`":             {"--replay", "plain.yaml"},
		"takes no expect":                   {"--replay", "app.yaml"},
		"--keep-going hang:":                {"--keep-going", "hang"},
		"or only the word none":             {"--inject="},
		"raise --duration":                  {"--repeat", "2"},
	} {
		assert.Contains(t, u.Run(2, append([]string{"hunt"}, args...)...).Stderr.String(), want)
	}
}
