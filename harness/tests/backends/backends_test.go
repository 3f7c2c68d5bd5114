package backends

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/clusterfile"
	"kafkalab/harness/internal/cluster/external"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/cluster/kfake"
	"kafkalab/harness/internal/kafka/driver"
)

var signals = []cluster.Action{cluster.Kill, cluster.Stop, cluster.Start, cluster.Pause, cluster.Resume, cluster.Heal}

func newJVM(t *testing.T) cluster.Backend {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
	t.Parallel()
	return jvm.New(jvm.Options{Timers: cluster.Fast, Log: func(text string) { t.Log(text) }})
}

func killProcess(t *testing.T, n cluster.Node) {
	require.Positive(t, n.PID)
	require.NoError(t, syscall.Kill(n.PID, syscall.SIGKILL))
}

func TestJVM(t *testing.T) {
	keepsTheContract(t, subject{backend: newJVM(t), actions: cluster.Actions, crash: killProcess})
}

// TestClusterFile boots the example, on the jars that the jvm backend has fetched.
func TestClusterFile(t *testing.T) {
	_, err := newJVM(t).Prepare(t.Context())
	require.NoError(t, err)
	jars, err := home.Dir("kafka", cluster.DefaultVersion)
	require.NoError(t, err)
	require.NoError(t, os.Setenv("KAFKA_HOME", jars)) // No other test reads it.
	file, err := clusterfile.Read("../../../examples/clusters/kafka.yaml")
	require.NoError(t, err)
	keepsTheContract(t, subject{backend: clusterfile.New(file, func(text string) { t.Log(text) }), actions: cluster.Actions, crash: killProcess})
}

func TestKfake(t *testing.T) {
	keepsTheContract(t, subject{backend: kfake.New(kfake.Options{Timers: cluster.Fast})})
}

// TestAttached attaches to real brokers. The user's commands are this test
// binary, which asks the brokers' owner to act.
func TestAttached(t *testing.T) {
	backend := newJVM(t)
	_, err := backend.Prepare(t.Context())
	require.NoError(t, err)
	theirs, err := backend.Open(t.Context(), cluster.Layout{Topology: cluster.Combined})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, theirs.Close()) })
	owner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.FormValue("node"))
		if err := theirs.Do(r.Context(), cluster.Action(r.FormValue("do")), int32(id)); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	}))
	t.Cleanup(owner.Close)

	self, err := os.Executable()
	require.NoError(t, err)
	prepare := func(topology cluster.Topology) cluster.Backend {
		text := fmt.Sprintln("topology:", topology)
		for _, action := range []string{"kill", "stop", "start", "pause", "resume"} {
			text += fmt.Sprintf("%s: [%q, %s, '%s?do=%s&node={id}']\n", action, self, askOwner, owner.URL, action)
		}
		path := filepath.Join(t.TempDir(), "faults.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		faults, err := external.ReadFaults(path)
		require.NoError(t, err)
		return external.New(external.Options{Connection: driver.Connection{Bootstrap: theirs.Connection().Bootstrap[:1]}, Faults: faults})
	}
	_, err = prepare(cluster.Split).Prepare(t.Context())
	require.ErrorContains(t, err, "line 1: the cluster is not split: its brokers are [1 2 3], and its controllers [1 2 3]")
	target, err := prepare(cluster.Combined).Prepare(t.Context())
	require.NoError(t, err)
	require.Equal(t, "APIs like Kafka "+cluster.DefaultVersion[:len("4.1")], target.Version)

	keepsTheContract(t, subject{backend: prepare(cluster.Combined), actions: signals})
}

const askOwner = "ask-owner"

func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != askOwner {
		os.Exit(m.Run())
	}
	response, err := http.Post(os.Args[2], "", nil)
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	if _, _ = io.Copy(os.Stdout, response.Body); response.StatusCode != http.StatusOK {
		os.Exit(1)
	}
}

// TestOldestKafka is for what differs in 3.9: its logging, its format tool, and settings that it lacks.
func TestOldestKafka(t *testing.T) {
	newJVM(t)
	backend := jvm.New(jvm.Options{Version: "3.9.1", Timers: cluster.Fast, Log: func(text string) { t.Log(text) }})
	_, err := backend.Prepare(t.Context())
	require.NoError(t, err)
	opened, err := backend.Open(t.Context(), cluster.Layout{Topology: cluster.Single, Proxied: true})
	require.NoError(t, err)
	defer func() { require.NoError(t, opened.Close()) }()
	logs := t.TempDir()
	require.NoError(t, opened.SaveLogs(t.Context(), logs))
	log, err := os.ReadFile(filepath.Join(logs, "node-1.log"))
	require.NoError(t, err)
	require.Contains(t, string(log), "] INFO ")
	require.NotRegexp(t, `SLF4J:|log4j:WARN`, string(log))
}
