//go:build kube

package bench

// These need a Kubernetes cluster and a broker, and fail without them. See scripts/test-kube.sh.

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// samples has a value in milliseconds for each latency in a log, as exact as its bucket.
func (k *namespace) samples(path string) (samples []float64) {
	log := hdrhistogram.NewHistogramLogReader(strings.NewReader(k.Read(path)))
	for {
		interval, err := log.NextIntervalHistogram()
		require.NoError(k.T, err)
		if interval == nil {
			return samples
		}
		for _, bar := range interval.Distribution() {
			samples = append(samples, slices.Repeat([]float64{float64(bar.To/1000) / 1000}, int(bar.Count))...)
		}
	}
}

func (k *namespace) requireItAddsUp(r benchResult, records int) {
	k.T.Helper()
	require.Equal(k.T, "pass", r.Outcome)
	require.Equal(k.T, []int{records, 0}, []int{r.Counts["acked"], r.Counts["lost"]})
	require.Equal(k.T, records, r.Counts["log_offsets"], "as the broker counts them")
	require.Equal(k.T, records, r.Counts["worker-0.acked"]+r.Counts["worker-1.acked"]+r.Counts["worker-2.acked"])
	folder := filepath.Join("out", filepath.Dir(r.History))
	for _, latency := range []string{"publish", "e2e"} {
		var pooled []float64
		for worker := range 3 {
			pooled = append(pooled, k.samples(fmt.Sprintf("%s/workers/worker-%d.%s.hlog", folder, worker, latency))...)
		}
		require.Len(k.T, pooled, records)
		slices.Sort(pooled)
		require.True(k.T, slices.Equal(pooled, slices.Sorted(slices.Values(k.samples(folder+"/"+latency+".hlog")))), "the seconds add up to the workers' totals")
		for name, share := range map[string]float64{"p50": 0.5, "p90": 0.9, "p99": 0.99, "p999": 0.999, "max": 1} {
			require.Equal(k.T, pooled[int(math.Round(share*float64(records)))-1], r.Metrics[latency+"_"+name].Value, name)
		}
	}
}

func TestKubeWorkersAddUpWithEveryEngine(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--client batch --keys 100", "--client franz-go --group classic", "--client librdkafka --keys zipf:100 --headers 2", "--client java --keys 100 --group consumer"} {
		t.Run(strings.Fields(flags)[1], func(t *testing.T) {
			k := newNamespace(t)
			run := k.Run(0, k.args("--workers 3 --partitions 7 --rate 3000 --records 10000 "+flags)...)
			r := k.results(0)[0]
			k.requireItAddsUp(r, 10000)
			require.Equal(t, strings.Contains(flags, "--group"), r.Metrics["commit_p99"].Value > 0)
			t.Logf("the workers started within %d µs", r.Counts["start_spread_us"])
			require.Regexp(t, `\d s +offered .* acked .* read .* backlog`, run.Stderr.String())
			require.NotContains(t, run.Stderr.String(), "Kubernetes warns")
			require.Regexp(t, `(?m)^worker-2 +\S+ +3334 +0 +0 `, run.Stdout.String())
			require.Contains(t, k.Read("out/report.html"), `<td class="whole">worker-2`)
			require.Regexp(t, `\| worker\\?-2 .* 3334 `, k.Read("out/report.md"))
		})
	}
}

func TestKubeWorkersSendSamplesInTransactions(t *testing.T) {
	k := newNamespace(t)
	k.Write("samples.txt", "short\n"+strings.Repeat("long ", 100))
	k.Run(0, k.args("--workers 2 --topics 2 --records 2000 --transaction 100 --samples samples.txt --compression zstd")...)
	r := k.results(0)[0]
	require.Equal(t, []int{2000, 0, 0}, []int{r.Counts["acked"], r.Counts["lost"], r.Counts["corrupt"]})
	require.Greater(t, r.Counts["log_offsets"], 2000, "each transaction leaves a marker")
	require.Greater(t, r.Metrics["compression_ratio"].Value, 5.0)
}

func TestKubeResultsOutliveRotatedLogs(t *testing.T) {
	k := newNamespace(t)
	api := k.newRelay("kubeconfig")
	run := k.sending("--workers 3 --rate 600 --records 6000 --kubeconfig kubeconfig")
	api.cut(true)
	// Once a pod repeats its final report, all that it wrote while the lab was away is in the log. The sandbox's kubelet then rotates that away.
	for _, index := range []string{"0", "1", "2"} {
		pod := k.pod(index)
		usertest.Eventually(t, "the log has only repetitions", func() bool {
			log, _ := k.command("logs", pod).Output()
			lines := strings.Fields(string(log))
			if len(lines) == 0 {
				return false
			}
			repeats := len(lines) > 1 && lines[len(lines)-1] == lines[len(lines)-2]
			return repeats && (!inSandbox || lines[0] == lines[len(lines)-1])
		})
	}
	api.cut(false)
	run.Exits(0)
	k.requireItAddsUp(k.results(0)[0], 6000)
	if inSandbox {
		require.NotRegexp(t, `(?m)^ +9 s +offered`, run.Stderr.String(), "the lab was meant to miss these")
	}
}

func TestKubeReportsAPodThatIsLost(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lose   func(k *namespace, pod string)
		reason string
	}{
		"killed": {func(k *namespace, pod string) { k.kubectl("delete", "pod", pod, "--grace-period", "0", "--force") }, "its pod was deleted"},
		"evicted": {func(k *namespace, pod string) {
			k.feed(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`,
				"create", "--raw", "/api/v1/namespaces/"+k.name+"/pods/"+pod+"/eviction", "--filename", "-")
		}, "EvictionByEvictionAPI: Eviction API: evicting"},
	} {
		t.Run(name, func(t *testing.T) {
			k := newNamespace(t)
			run := k.sending("--workers 3 --rate 300 --duration 10m")
			pod := k.pod("1")
			c.lose(k, pod)
			run.Exits(3)
			r := k.results(3)[0]
			require.Contains(t, r.Reason, "worker-1 (pod "+pod+"): "+c.reason)
			require.Empty(t, r.Metrics)
			require.Empty(t, r.Counts)
		})
	}
}

func TestKubeSaysWhyPodsDoNotStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ flags, patch, given, reason string }{
		"unschedulable":     {flags: "--worker-cpu 9000 --start-timeout 20s", reason: `Unschedulable: 0/\d+ nodes are available.* Insufficient cpu`},
		"no such image":     {flags: "--worker-image localhost/kafkalab:absent", reason: `(ErrImagePull|ImagePullBackOff): .*localhost/kafkalab:absent.*check --worker-image`},
		"past the deadline": {flags: "--worker-cpu 9000 --job-deadline 5s", reason: `DeadlineExceeded: Job was active longer than specified deadline`},
		"another program": {
			patch: `spec: {containers: [{name: worker, args: [nonsense]}]}`, reason: `Error, with exit status 2: kafkalab: unknown command "nonsense"`,
		},
		"over a quota": {
			flags: "--start-timeout 20s", given: `{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}`,
			reason: `FailedCreate: .*quota: none`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			k := newNamespace(t)
			if k.Write("pod.yaml", c.patch); c.given != "" {
				k.apply(c.given)
			}
			k.Run(3, k.args("--workers 2 --records 100 --worker-pod pod.yaml "+c.flags)...)
			require.Regexp(t, c.reason, k.results(3)[0].Reason)
		})
	}
}

func TestKubeKeepsCredentialsInASecretAndCtrlCRemovesAll(t *testing.T) {
	k := newNamespace(t)
	run := k.sending("--workers 3 --rate 300 --duration 10m")
	require.Equal(t, "Job "+k.kubectl("get", "jobs", "--output", "jsonpath={.items[0].metadata.uid}"),
		k.kubectl("get", "secrets", "--output", "jsonpath={.items[0].metadata.ownerReferences[0]['kind','uid']}"))
	orders := k.kubectl("get", "secrets", "--output", `go-template={{range .items}}{{range .data}}{{base64decode .}}{{end}}{{end}}`)
	shown := k.kubectl("get", "jobs,pods,events", "--output", "yaml") + k.kubectl("logs", k.pod("0"))

	require.NoError(t, run.Cmd.Process.Signal(os.Interrupt))
	run.Exits(2) // No result was had.
	k.requireNothingLeft()
	require.Equal(t, "interrupted", k.Stored("out").State)

	manifests := k.Run(0, k.args("--workers 3 --records 100 --dry-run")...).Stdout.String()
	k.apply(manifests, "--dry-run=server")
	shown += manifests + run.Stdout.String() + run.Stderr.String()
	require.NoError(t, filepath.WalkDir(k.Path("out"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			shown += contentOf(t, path)
		}
		return err
	}))
	if inSandbox {
		password := regexp.MustCompile(`sasl.password=(\w+)`).FindStringSubmatch(contentOf(t, kubeConnection))[1]
		require.Contains(t, orders, password)
		require.Contains(t, orders, "BEGIN CERTIFICATE")
		require.NotContains(t, shown, password)
	}
	require.NotContains(t, shown, "Allowance", "or any other part of the orders")
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func example(t *testing.T, name string) string {
	return contentOf(t, "../../../examples/kube/"+name+".yaml")
}

func TestKubeExamplesAreAcceptedAndTheLabRunsInAPodWithTheirRights(t *testing.T) {
	k := newNamespace(t)
	for _, name := range []string{"results", "nightly"} {
		k.apply(example(t, name), "--dry-run=server")
	}
	k.Write("pod.yaml", example(t, "worker-pod"))
	k.apply(k.Run(0, k.args("--workers 2 --dry-run --worker-pod pod.yaml")...).Stdout.String(), "--dry-run=server")

	folder := filepath.Dir(kubeConnection)
	k.Write("connection/client.properties", strings.ReplaceAll(contentOf(t, kubeConnection), folder, "/etc/kafka"))
	if inSandbox {
		k.Write("connection/ca.pem", contentOf(t, folder+"/ca.pem"))
	}
	k.kubectl("create", "secret", "generic", "kafka-client", "--from-file", k.Path("connection"))
	k.apply(example(t, "rbac"))
	k.apply(strings.NewReplacer(
		"registry.example.com/kafkalab:1", workerImage, "persistentVolumeClaim: {claimName: kafkalab-results}", "emptyDir: {}",
		"--rate=300k", "--topic-prefix="+k.name+"-", "--duration=1m", "--records=3000\n            - --worker-cpu=10m",
	).Replace(example(t, "bench")))
	k.kubectl("wait", "--for", "jsonpath={.status.conditions[0].status}=True", "--timeout", "5m", "job/kafkalab-bench")
	k.requireNothingLeft()
	require.Equal(t, "1", k.kubectl("get", "job/kafkalab-bench", "--output", "jsonpath={.status.succeeded}"), k.kubectl("logs", "job/kafkalab-bench"))
}

func TestKubeRefusesAUserWithoutTheRightsBeforeItTouchesTheTarget(t *testing.T) {
	k := newNamespace(t)
	k.apply(strings.Replace(example(t, "rbac"), "[create, get, delete]", "[create, get]", 1))
	k.Write("kubeconfig", k.kubectl("config", "view", "--minify", "--flatten"))
	k.kubectl("--kubeconfig", k.Path("kubeconfig"), "config", "set-credentials", "limited", "--token", k.kubectl("create", "token", "kafkalab"))
	k.kubectl("--kubeconfig", k.Path("kubeconfig"), "config", "set-context", kubeContext, "--user", "limited")
	said := k.Run(2, k.args("--workers 2 --kubeconfig kubeconfig")...).Stderr.String()
	require.Regexp(t, `cannot delete a Job .* forbidden.*rbac.yaml`, said)
	require.NoDirExists(t, k.Path("out"))
	k.requireNothingLeft()
}
