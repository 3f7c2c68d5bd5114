package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// bringUp boots a cluster for the length of a test, and returns its bootstrap addresses.
func (u *user) bringUp(flags ...string) string {
	u.t.Cleanup(func() { u.run(0, "down") })
	u.run(0, append([]string{"up"}, flags...)...)
	var status struct{ Bootstrap string }
	require.NoError(u.t, json.Unmarshal([]byte(u.run(0, "status", "--format", "json").stdout.String()), &status))
	return status.Bootstrap
}

func TestFaultsOnSomeoneElsesClusterAreOptIn(t *testing.T) {
	u := newUser(t)
	theirs := u.bringUp("--backend", "kfake")
	u.write("client.properties", "bootstrap.servers="+theirs+"\nkey.serializer=x\n")
	run := func(status int, flags ...string) *invocation {
		return u.run(status, append([]string{"run", "order/per-key", "replication/follower-kill", "--client", "franz-go", "--config", "client.properties"}, flags...)...)
	}

	said := run(0, "--out", "without", "-X", "linger.ms=1").stderr.String()
	require.Contains(t, said, "ignoring these settings, which the connection does not use: key.serializer, linger.ms")
	without := u.stored("without")
	require.Equal(t, "attached", without.Target.Backend)
	require.Contains(t, u.read("without/run.json"), `"security_protocol": "PLAINTEXT"`)
	require.Equal(t, "stock", without.Target.Timers)
	require.Equal(t, "pass", without.Results[0].Outcome)
	require.Equal(t, "skip", without.Results[1].Outcome)
	require.Contains(t, without.Results[1].Reason, "--faults FILE")

	u.write("faults.yaml", "stop: [touch, 'ran-{id}']\nstart: [touch, 'ran-{id}']\n")
	run(0, "--out", "no kill", "--faults", "faults.yaml")
	require.Contains(t, u.stored("no kill").Results[1].Reason, "it needs to kill a broker: the faults file has no command for that")

	u.write("faults.yaml", "start: [touch, 'ran-{id}']\nkill: [./missing.sh, '{id}']\n")
	require.Contains(t, run(2, "--out", "mistake", "--faults", "faults.yaml").stderr.String(), "faults.yaml, line 2: cannot kill node 0")
	require.NoDirExists(t, u.path("mistake"))
	require.Contains(t, run(2, "--faults", "absent.yaml").stderr.String(), "cannot read absent.yaml: no such file or directory; --faults takes")
}
