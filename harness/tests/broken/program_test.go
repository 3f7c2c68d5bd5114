package broken

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/experiments/compaction"
	"kafkalab/experiments/delivery"
	"kafkalab/experiments/group"
	"kafkalab/experiments/order"
	"kafkalab/experiments/replication"
	"kafkalab/harness/cli"
	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/proxy"
)

// asProgram makes the test binary be kafkalab.
const asProgram = "KAFKALAB_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		cli.Main(slices.Concat(order.All, group.All, replication.All, delivery.All, compaction.All)...)
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func program(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "KAFKALAB_HOME="+home)
	return cmd
}

// backing is a cluster with no defect, which the program uses as someone else's.
type backing struct {
	bootstrap []string
	home      string
	flags     []string
}

func startKfake(t *testing.T) backing {
	cluster := must(kfake.NewCluster())
	t.Cleanup(cluster.Close)
	return backing{bootstrap: cluster.ListenAddrs(), home: t.TempDir()}
}

// startKafka boots three brokers with `up`, so that a faults file can stop one with `fault`.
func startKafka(t *testing.T) backing {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
	b := backing{home: t.TempDir()}
	for _, cache := range []string{"kafka", "archives"} {
		require.NoError(t, os.Symlink(must(home.Dir(cache)), filepath.Join(b.home, cache)))
	}
	do := func(args ...string) []byte {
		said, err := program(b.home, args...).CombinedOutput()
		require.NoError(t, err, "%s", said)
		return said
	}
	do("up", "--no-proxy")
	t.Cleanup(func() { do("down") })
	var status struct{ Bootstrap string }
	require.NoError(t, json.Unmarshal(do("status", "--format", "json"), &status))

	self, faults := must(os.Executable()), filepath.Join(b.home, "faults.yaml")
	commands := map[string][]string{"stop": {self, "fault", "stop", "{id}"}, "start": {self, "fault", "start", "{id}"}}
	require.NoError(t, os.WriteFile(faults, must(json.Marshal(commands)), 0o600))
	b.bootstrap, b.flags = strings.Split(status.Bootstrap, ","), []string{"--faults", faults}
	return b
}

// run runs the program through a proxy that has those rewrites, and requires an exit status.
func (b backing) run(t *testing.T, status int, rewrites []rewrite, args ...string) []runfolder.Result {
	front, bootstrap, err := proxy.Divert(b.bootstrap, func(err error) { t.Error(err) })
	require.NoError(t, err)
	defer front.Close()
	for _, r := range rewrites {
		front.Rewrite(r.api, r.change)
	}
	out := t.TempDir()
	cmd := program(b.home, slices.Concat([]string{"run", "--bootstrap", strings.Join(bootstrap, ","), "--out", out}, b.flags, args)...)
	said, err := cmd.CombinedOutput()
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%v\n%s", err, said)
	results := must(runfolder.Open(out)).Results
	require.NotEmpty(t, results)
	return results
}
