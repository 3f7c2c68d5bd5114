//go:build kube

package bench

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/tests/usertest"
)

// What scripts/test-kube.sh provides.
var (
	kubeContext = os.Getenv("KAFKALAB_TEST_CONTEXT")
	workerImage = os.Getenv("KAFKALAB_TEST_IMAGE")
	// kubeConnection is the lab's and the pods' way to the brokers, and kubeTarget the tests' own.
	kubeConnection = os.Getenv("KAFKALAB_TEST_CONFIG")
	kubeTarget     = os.Getenv("KAFKALAB_TEST_TARGET")
	// inSandbox means that logs are rotated within seconds, and that the connection has a password.
	inSandbox = os.Getenv("KAFKALAB_TEST_SANDBOX") != ""
)

// namespace is a user with a Kubernetes namespace and a topic prefix of their own, under the restricted Pod Security Standard.
type namespace struct {
	*usertest.User
	name string
}

func newNamespace(t *testing.T) *namespace {
	require.NotEmpty(t, kubeContext, "run these with scripts/test-kube.sh")
	t.Parallel()
	k := &namespace{usertest.New(t), "kafkalab-test-" + strings.ToLower(rand.Text()[:6])}
	k.apply(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "` + k.name + `", "labels": {"pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted"}}}`)
	t.Cleanup(func() { k.kubectl("delete", "namespace", k.name, "--wait=false") })
	return k
}

func (k *namespace) command(args ...string) *exec.Cmd {
	return exec.Command("kubectl", append([]string{"--context", kubeContext, "--namespace", k.name}, args...)...)
}

func (k *namespace) feed(input string, args ...string) string {
	k.T.Helper()
	cmd, complaints := k.command(args...), new(strings.Builder)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), complaints
	said, err := cmd.Output()
	require.NoError(k.T, err, "%v: %s", args, complaints)
	return strings.TrimSpace(string(said))
}

func (k *namespace) kubectl(args ...string) string { k.T.Helper(); return k.feed("", args...) }

func (k *namespace) apply(manifests string, flags ...string) {
	k.T.Helper()
	k.feed(manifests, append([]string{"create", "--warnings-as-errors", "--filename", "-"}, flags...)...)
}

// args are small requests, so that all the tests fit on one node together.
func (k *namespace) args(flags string) []string {
	return append([]string{
		"bench", "--kube", "--context", kubeContext, "--namespace", k.name, "--worker-image", workerImage, "--config", kubeConnection,
		"--topic-prefix", k.name + "-", "--worker-cpu", "10m", "--worker-memory", "32Mi", "--out", "out",
	}, strings.Fields(flags)...)
}

// sending returns once every worker has reported its first second.
func (k *namespace) sending(flags string) *usertest.Invocation {
	run := k.Start(k.args(flags)...)
	usertest.Eventually(k.T, "the first second", func() bool {
		return regexp.MustCompile(`\d s +offered|kafkalab: |Report:`).MatchString(run.Stderr.String() + run.Stdout.String())
	})
	require.Contains(k.T, run.Stderr.String(), "offered", run.Stdout.String())
	return run
}

func (k *namespace) pod(index string) string {
	return k.kubectl("get", "pods", "--selector", "batch.kubernetes.io/job-completion-index="+index, "--output", "jsonpath={.items[0].metadata.name}")
}

// results also requires that verify agrees, and that nothing is left in either cluster.
func (k *namespace) results(status int) []benchResult {
	k.T.Helper()
	k.requireNothingLeft()
	require.Contains(k.T, k.Run(status, "verify", "out").Stdout.String(), "Every stored verdict follows")
	var stored struct{ Results []benchResult }
	require.NoError(k.T, json.Unmarshal([]byte(k.Read("out/run.json")), &stored))
	return stored.Results
}

func (k *namespace) requireNothingLeft() {
	k.T.Helper()
	require.Empty(k.T, k.kubectl("get", "jobs,pods", "--selector", "kafkalab/job", "--output", "jsonpath={.items[?(@.status.phase==\"Running\")].metadata.name}{.items[?(@.kind==\"Job\")].metadata.name}"))
	k.kubectl("wait", "--for", "delete", "--timeout", "3m", "pods,secrets", "--selector", "kafkalab/job")
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(kubeTarget, ",")...))
	require.NoError(k.T, err)
	defer client.Close()
	topics, err := kadm.NewClient(client).ListTopics(k.T.Context())
	require.NoError(k.T, err)
	require.Empty(k.T, slices.DeleteFunc(topics.Names(), func(name string) bool { return !strings.HasPrefix(name, k.name) }))
}

// relay stands between the lab and the API server, and can be cut.
type relay struct {
	mu    sync.Mutex
	isCut bool
	open  []net.Conn
}

// newRelay writes a kubeconfig that leads through it.
func (k *namespace) newRelay(kubeconfig string) *relay {
	server, err := url.Parse(k.kubectl("config", "view", "--minify", "--output", "jsonpath={.clusters[0].cluster.server}"))
	require.NoError(k.T, err)
	if server.Port() == "" {
		server.Host += ":443"
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(k.T, err)
	r := new(relay)
	k.T.Cleanup(func() { listener.Close(); r.cut(true) })
	k.Write(kubeconfig, k.kubectl("config", "view", "--minify", "--flatten"))
	k.kubectl("--kubeconfig", k.Path(kubeconfig), "config", "set-cluster", k.kubectl("config", "view", "--minify", "--output", "jsonpath={.clusters[0].name}"),
		"--server", "https://"+listener.Addr().String()+server.Path, "--tls-server-name", server.Hostname())
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			r.join(near, server.Host)
		}
	}()
	return r
}

func (r *relay) join(near net.Conn, address string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isCut {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", address)
	if err != nil {
		near.Close()
		return
	}
	r.open = append(r.open, near, far)
	go func() { _, _ = io.Copy(near, far); near.Close() }()
	go func() { _, _ = io.Copy(far, near); far.Close() }()
}

func (r *relay) cut(isCut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, connection := range r.open {
		connection.Close()
	}
	r.isCut, r.open = isCut, nil
}
