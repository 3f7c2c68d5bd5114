package kube

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"kafkalab/harness/internal/bench/remote"
)

// These are statuses that scripts/test-kube.sh cannot bring about.
func TestAPodsConditionIsInKubernetesOwnWords(t *testing.T) {
	const killed = `containerStatuses: [{name: worker, state: {terminated: {reason: Error, exitCode: 137, message: "AAAA=\nkafkalab-report:3:BBBB\n"}}}]`
	for status, want := range map[string]condition{
		`phase: Failed, reason: Evicted, message: "The node was low on resource: memory. ", ` + killed: {
			started: true, lost: "Evicted: The node was low on resource: memory.",
		},
		`conditions: [{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler, message: to make room}], ` + killed: {
			started: true, lost: "PreemptionByScheduler: to make room",
		},
		`conditions: [{type: DisruptionTarget, status: "True", reason: EvictionByEvictionAPI}]`: {}, // It may yet be called off.
		killed: {started: true, lost: "Error, with exit status 137"},
		`containerStatuses: [{name: worker, state: {terminated: {reason: OOMKilled, exitCode: 137}}}]`: {
			started: true, lost: "OOMKilled, with exit status 137; raise --worker-memory, and any limit",
		},
		`containerStatuses: [{name: worker, state: {waiting: {reason: InvalidImageName, message: no capitals}}}]`: {lost: "InvalidImageName: no capitals"},
		`containerStatuses: [{name: worker, state: {waiting: {reason: ErrImagePull, message: too many requests}}}]`: {
			waiting: "ErrImagePull: too many requests", pullFailed: true,
		},
		`containerStatuses: [{name: sidecar, state: {terminated: {exitCode: 1}}}, {name: worker, image: "lab:1", imageID: "lab@sha256:ff", state: {running: {}}}]`: {
			started: true, image: "lab:1 (sha256:ff)",
		},
	} {
		var pod core.Pod
		require.NoError(t, yaml.UnmarshalStrict([]byte("status: {"+status+"}"), &pod))
		assert.Equal(t, want, conditionOf(&pod, false), status)
	}
}

func TestPodsCannotReachLoopback(t *testing.T) {
	for _, address := range []string{"localhost:9092", "LOCALHOST.:1", "kafka.localhost:1", "127.0.0.2:1", "[::1]:1", "[::ffff:127.0.0.1]:1", "0.0.0.0:1"} {
		assert.ErrorContains(t, new(Cluster).CanReach("kafka:9092", address), address)
	}
	require.NoError(t, new(Cluster).CanReach("kafka.example.com:9092", "10.0.0.1:9092", "[fd00::1]:9092"))
}

func TestMemoryWithoutAUnitIsPointedOut(t *testing.T) {
	for memory, want := range map[string]string{"512": "only 512 B", "512m": "only 1 B", "512Mi": "^$", "536870912": "^$"} {
		var noted string
		_, err := podTemplate(Options{CPU: "1", Memory: memory, Note: func(text string) { noted = text }})
		require.NoError(t, err)
		assert.Regexp(t, want, noted)
	}
}

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "pod.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestASpreadThatAPatchDemandsCountsTheJobsPods(t *testing.T) {
	for _, patch := range []string{"", "spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}"} {
		template, err := podTemplate(Options{CPU: "1", Memory: "1Gi", PodFile: fileOf(t, patch)})
		require.NoError(t, err)
		spreads := (&Cluster{template: template}).job(remote.Job{Name: "one"}).Spec.Template.Spec.TopologySpreadConstraints
		require.Len(t, spreads, 1)
		require.NotNil(t, spreads[0].LabelSelector)
		require.Equal(t, map[string]string{jobLabel: "one"}, spreads[0].LabelSelector.MatchLabels)
	}
}

func TestAPatchAddsToThePodsButCannotHaveThemRunTwice(t *testing.T) {
	options := Options{Image: "lab:1", CPU: "2", Memory: "1Gi", PodFile: fileOf(t, `
metadata: {labels: {team: data, kafkalab/job: other}}
spec:
  restartPolicy: OnFailure
  containers: [{name: worker, resources: {limits: {memory: 2Gi}}}]`)}
	template, err := podTemplate(options)
	require.NoError(t, err)
	job := (&Cluster{template: template}).job(remote.Job{Name: "one", Workers: 3, Deadline: time.Hour})
	pod := job.Spec.Template
	require.Subset(t, pod.Labels, map[string]string{"team": "data", jobLabel: "one"})
	require.Equal(t, core.RestartPolicyNever, pod.Spec.RestartPolicy)
	require.Zero(t, *job.Spec.BackoffLimit)
	resources := pod.Spec.Containers[0].Resources
	require.Equal(t, []string{"2", "2Gi"}, []string{resources.Requests.Cpu().String(), resources.Limits.Memory().String()})

	for patch, want := range map[string]string{
		"spec: {toleration: []}":                               `unknown field "toleration"`,
		"spec: {containers: [{name: worker, $patch: delete}]}": "removes the container",
		"- a list":                               "--worker-pod",
		"spec: {containers: [{name: [worker]}]}": "each name is plain text",
		"spec: {}\n---\nmetadata: {}":            "a second YAML document starts on line 2",
		"spec: {volumes: [" + strings.Repeat("{name: v},", mostEntries+1) + "]}": "limit of 1000 entries",
		"- &a " + strings.Repeat("x", 50_000) + strings.Repeat("\n- *a", 100):    "aliases written out",
	} {
		options.PodFile = fileOf(t, patch)
		_, err := podTemplate(options)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzWorkerPod(f *testing.F) {
	f.Add("spec: {nodeSelector: {a: b}, containers: [{name: " + container + ", env: [{name: A, value: b}]}]}")
	f.Add("spec: {containers: [{$patch: replace}], $setElementOrder/containers: [{name: a}]}")
	path := filepath.Join(f.TempDir(), "pod.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if pod, err := patched(core.PodTemplateSpec{Spec: core.PodSpec{Containers: []core.Container{{Name: container}}}}, path); err == nil {
			require.NotEmpty(t, pod.Spec.Containers)
		}
	})
}
