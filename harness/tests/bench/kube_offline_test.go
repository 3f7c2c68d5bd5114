package bench

// What `bench --kube` does without a cluster. kube_test.go has the rest.

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/tests/usertest"
)

// withoutKubernetes keeps the tests away from any cluster that is configured on this machine.
func withoutKubernetes(t *testing.T) *usertest.User {
	u := usertest.New(t)
	u.Env = []string{"KUBECONFIG=" + u.Path("kubeconfig"), "KUBERNETES_SERVICE_HOST="}
	return u
}

func TestBenchOnKubernetesRefusesWhatCannotWork(t *testing.T) {
	u := withoutKubernetes(t)
	u.Write("local.properties", "bootstrap.servers=127.0.0.1:1\n")
	const kube, target = "--kube --workers 3 --worker-image lab:1 ", "--bootstrap kafka.invalid:9092 "
	for flags, want := range map[string]string{
		"--workers 3":                          "add --kube",
		"--kube " + target:                     "needs --workers N",
		kube:                                   "pods cannot reach a bundled cluster",
		kube + "--backend kfake":               "pods cannot reach a bundled cluster",
		kube + "--bootstrap localhost":         "pods cannot reach a broker at localhost:9092",
		kube + target:                          "no Kubernetes cluster is configured",
		kube + target + "--context absent":     "absent",
		kube + target + "--workers 257":        "from 1 to 256",
		kube + target + "--partitions 2":       "raise --partitions",
		kube + target + "--worker-cpu lots":    "--worker-cpu",
		kube + target + "--worker-pod no.yaml": "cannot read no.yaml",

		kube + target + "--dry-run -n My_Team":          `no namespace can be called "My_Team"`,
		kube + "--dry-run --config local.properties":    "pods cannot reach a broker at 127.0.0.1:1",
		kube + "--dry-run -X bootstrap.servers=[::1]:1": "pods cannot reach a broker at [::1]:1",
	} {
		assert.Contains(t, u.Run(2, strings.Fields("bench "+flags)...).Stderr.String(), want, flags)
	}
}

func TestADryRunOnKubernetesPrintsManifestsWithoutCredentials(t *testing.T) {
	u := withoutKubernetes(t)
	u.Write("kubeconfig", `{"current-context": "a", "clusters": [{"name": "c", "cluster": {"server": "https://kube.invalid"}}], "contexts": [
		{"name": "a", "context": {"cluster": "c", "namespace": "first"}}, {"name": "b", "context": {"cluster": "c", "namespace": "second"}}]}`)
	u.Write("client.properties", "bootstrap.servers=kafka.invalid\nsecurity.protocol=SASL_SSL\nsasl.mechanisms=PLAIN\nsasl.username=lab\nsasl.password=hunter2\n")
	for flags, namespace := range map[string]string{"": "first", "--context b": "second", "--context b -n third": "third"} {
		run := u.Run(0, strings.Fields("bench --kube --workers 3 --worker-image lab:1 --config client.properties --rate 1k --dry-run "+flags)...)
		for _, line := range []string{
			"namespace: " + namespace, "completionMode: Indexed", "completions: 3", "backoffLimit: 0", "runAsNonRoot: true", "topologyKey: kubernetes.io/hostname",
			"activeDeadlineSeconds: 1230", "ttlSecondsAfterFinished: 600", "kind: Secret", "orders.json: '[hidden]'",
		} {
			require.Contains(t, run.Stdout.String(), line+"\n")
		}
		require.NotContains(t, run.Stdout.String()+run.Stderr.String(), "hunter2")
		require.Contains(t, run.Stderr.String(), "Nothing was run")
	}
}
