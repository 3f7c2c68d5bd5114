package targets

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

func TestFaultsOnSomeoneElsesClusterAreOptIn(t *testing.T) {
	u := usertest.New(t)
	theirs := u.BringUp("--backend", "kfake")
	u.Write("client.properties", "bootstrap.servers="+theirs+"\nkey.serializer=x\n")
	run := func(status int, flags ...string) *usertest.Invocation {
		return u.Run(status, append([]string{"run", "order/per-key", "replication/follower-kill", "--client", "franz-go", "--config", "client.properties"}, flags...)...)
	}

	said := run(0, "--out", "without", "-X", "linger.ms=1").Stderr.String()
	require.Contains(t, said, "ignoring these settings, which the connection does not use: key.serializer, linger.ms")
	without := u.Stored("without")
	require.Equal(t, "attached", without.Target.Backend)
	require.Contains(t, u.Read("without/run.json"), `"security_protocol": "PLAINTEXT"`)
	require.Equal(t, "stock", without.Target.Timers)
	require.Equal(t, "pass", without.Results[0].Outcome)
	require.Equal(t, "skip", without.Results[1].Outcome)
	require.Contains(t, without.Results[1].Reason, "--faults FILE")

	u.Write("faults.yaml", "stop: [touch, 'ran-{id}']\nstart: [touch, 'ran-{id}']\n")
	run(0, "--out", "no kill", "--faults", "faults.yaml")
	require.Contains(t, u.Stored("no kill").Results[1].Reason, "it needs to kill a broker: the faults file has no command for that")

	u.Write("faults.yaml", "start: [touch, 'ran-{id}']\nkill: [./missing.sh, '{id}']\n")
	require.Contains(t, run(2, "--out", "mistake", "--faults", "faults.yaml").Stderr.String(), "faults.yaml, line 2: cannot kill node 0")
	require.NoDirExists(t, u.Path("mistake"))
	require.Contains(t, run(2, "--faults", "absent.yaml").Stderr.String(), "cannot read absent.yaml: no such file or directory; --faults takes")
}
