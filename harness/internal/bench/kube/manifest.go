package kube

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/bench/remote"
)

// IndexVariable tells the pods of an Indexed Job apart.
const IndexVariable = "JOB_COMPLETION_INDEX"

const (
	container    = "worker"
	ordersVolume = "orders"
	ordersFolder = "/etc/kafkalab"
	ordersFile   = "orders.json"
	// jobLabel has the Job's name.
	jobLabel = "kafkalab/job"
	// user is the Dockerfile's.
	user = 65532

	// timeToLive lets someone look at a Job whose lab was killed, and then takes it away with its Secret.
	timeToLive  = 10 * time.Minute
	gracePeriod = 5 * time.Second
)

func labels(name string) map[string]string {
	return map[string]string{"app.kubernetes.io/name": "kafkalab", "app.kubernetes.io/component": container, jobLabel: name}
}

// podTemplate is what all Jobs share. It meets the restricted Pod Security Standard.
// It sets no CPU limit, as throttling would be measured as the brokers' latency.
func podTemplate(options Options) (template core.PodTemplateSpec, _ error) {
	requests := core.ResourceList{}
	for _, asked := range []struct {
		name          core.ResourceName
		text, example string
	}{{core.ResourceCPU, options.CPU, "2 or 500m"}, {core.ResourceMemory, options.Memory, "512Mi or 2Gi"}} {
		quantity, err := resource.ParseQuantity(asked.text)
		if err != nil || quantity.Sign() <= 0 {
			return template, fmt.Errorf("--worker-%s: cannot use %q; give a quantity as Kubernetes writes it, such as %s", asked.name, asked.text, asked.example)
		}
		requests[asked.name] = quantity
	}
	// It is not refused: Kubernetes takes it, and without a limit the pods run.
	if bytes := requests.Memory().Value(); bytes < 1e6 {
		options.Note(fmt.Sprintf("--worker-memory %s requests only %d B, so a node that is short of memory evicts the workers first; give a unit, as in 512Mi or 2Gi", options.Memory, bytes))
	}
	template.Spec = core.PodSpec{
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(gracePeriod.Seconds())),
		SecurityContext: &core.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(user)), RunAsGroup: new(int64(user)), FSGroup: new(int64(user)),
			SeccompProfile: &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []core.Container{{
			Name: container, Image: options.Image, Args: append(slices.Clone(options.Args), path.Join(ordersFolder, ordersFile)),
			Resources:                core.ResourceRequirements{Requests: requests},
			TerminationMessagePolicy: core.TerminationMessageFallbackToLogsOnError,
			SecurityContext: &core.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}},
			},
			VolumeMounts: []core.VolumeMount{{Name: ordersVolume, MountPath: ordersFolder, ReadOnly: true}, {Name: "scratch", MountPath: "/tmp"}},
		}},
		Volumes: []core.Volume{{Name: "scratch", VolumeSource: core.VolumeSource{EmptyDir: &core.EmptyDirVolumeSource{}}}},
	}
	// A pod that an autoscaler moves is a missing worker.
	template.Annotations = map[string]string{
		"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true",
	}
	if options.PodFile == "" {
		return template, nil
	}
	template, err := patched(template, options.PodFile)
	if err != nil {
		err = fmt.Errorf("--worker-pod: %w; it takes a part of a pod's template, with metadata and spec, in which the container is called %s", err, container)
	}
	return template, err
}

// job adds to the template what no patch may change: a worker that ran twice would be counted twice.
func (c *Cluster) job(planned remote.Job) *batch.Job {
	template := *c.template.DeepCopy()
	if template.Labels == nil {
		template.Labels = map[string]string{}
	}
	maps.Copy(template.Labels, labels(planned.Name))
	pod := &template.Spec
	pod.RestartPolicy = core.RestartPolicyNever
	pod.Volumes = append(pod.Volumes, core.Volume{Name: ordersVolume, VolumeSource: core.VolumeSource{
		Secret: &core.SecretVolumeSource{SecretName: planned.Name, DefaultMode: new(int32(0o440))},
	}})
	if len(pod.TopologySpreadConstraints) == 0 {
		pod.TopologySpreadConstraints = []core.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: core.LabelHostname, WhenUnsatisfiable: core.ScheduleAnyway,
		}}
	}
	for i := range pod.TopologySpreadConstraints {
		// Without a selector it would count no pod, and so spread none. A patch cannot know the Job's name.
		if spread := &pod.TopologySpreadConstraints[i]; spread.LabelSelector == nil {
			spread.LabelSelector = &meta.LabelSelector{MatchLabels: map[string]string{jobLabel: planned.Name}}
		}
	}
	return &batch.Job{
		TypeMeta:   meta.TypeMeta{APIVersion: batch.SchemeGroupVersion.String(), Kind: "Job"},
		ObjectMeta: meta.ObjectMeta{Name: planned.Name, Namespace: c.namespace, Labels: labels(planned.Name)},
		Spec: batch.JobSpec{
			CompletionMode: new(batch.IndexedCompletion), Completions: new(int32(planned.Workers)), Parallelism: new(int32(planned.Workers)),
			BackoffLimit:            new(int32(0)),
			ActiveDeadlineSeconds:   new(int64(math.Ceil(planned.Deadline.Seconds()))),
			TTLSecondsAfterFinished: new(int32(timeToLive.Seconds())),
			Template:                template,
		},
	}
}

// secretOf has no data yet. It is made after its Job, so that it never exists without an owner.
func secretOf(job *batch.Job) *core.Secret {
	return &core.Secret{
		TypeMeta: meta.TypeMeta{APIVersion: core.SchemeGroupVersion.String(), Kind: "Secret"},
		ObjectMeta: meta.ObjectMeta{
			Name: job.Name, Namespace: job.Namespace, Labels: labels(job.Name),
			OwnerReferences: []meta.OwnerReference{{APIVersion: batch.SchemeGroupVersion.String(), Kind: "Job", Name: job.Name, UID: job.UID}},
		},
		Immutable: new(true),
	}
}

// Manifests is the YAML of what Launch would create, without the Secret's content.
func (c *Cluster) Manifests(planned remote.Job) (string, error) {
	job := c.job(planned)
	hidden := secretOf(job)
	hidden.StringData, hidden.OwnerReferences[0].UID = map[string]string{ordersFile: secret.Hidden}, "known-once-the-job-exists"
	var all string
	for _, object := range []any{job, hidden} {
		text, err := yaml.Marshal(object)
		if err != nil {
			return "", err
		}
		all += "---\n" + string(text)
	}
	return all, nil
}
