package broken

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/proxy"
	"kafkalab/harness/tests/usertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// backing is a cluster with no defect, which the program uses as someone else's.
type backing struct {
	bootstrap []string
	user      *usertest.User
	flags     []string
}

func startKfake(t *testing.T) backing { return startKfakeWith(t) }

func startKfakeWith(t *testing.T, options ...kfake.Opt) backing {
	cluster := must(kfake.NewCluster(options...))
	t.Cleanup(cluster.Close)
	return backing{bootstrap: cluster.ListenAddrs(), user: usertest.New(t)}
}

// startKafka boots three brokers with `up`, so that a faults file can stop one with `fault`.
func startKafka(t *testing.T) backing {
	usertest.NeedsKafka(t)
	u, kafkalab := usertest.New(t), usertest.Program(t)
	bootstrap := u.BringUp("--no-proxy")
	commands := map[string][]string{"stop": {kafkalab, "fault", "stop", "{id}"}, "start": {kafkalab, "fault", "start", "{id}"}}
	u.Write("faults.yaml", string(must(json.Marshal(commands))))
	return backing{bootstrap: strings.Split(bootstrap, ","), user: u, flags: []string{"--faults", "faults.yaml"}}
}

func (b backing) run(t *testing.T, status int, rewrites []rewrite, args ...string) []runfolder.Result {
	return b.command(t, status, rewrites, "run", args...)
}

// command runs the program through a proxy that has those rewrites, and requires an exit status.
func (b backing) command(t *testing.T, status int, rewrites []rewrite, name string, args ...string) []runfolder.Result {
	front, bootstrap, err := proxy.Divert(b.bootstrap, func(err error) { t.Error(err) })
	require.NoError(t, err)
	defer front.Close()
	for _, r := range rewrites {
		front.Rewrite(r.api, r.change)
	}
	out := t.TempDir()
	b.user.In(t).Run(status, slices.Concat([]string{name, "--bootstrap", strings.Join(bootstrap, ","), "--out", out}, b.flags, args)...)
	results := must(runfolder.Open(out)).Results
	require.NotEmpty(t, results)
	return results
}
