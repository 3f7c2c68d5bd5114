package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
)

const deleted = "its pod was deleted"

// condition is what a pod's status means for its worker, in Kubernetes' own words.
type condition struct {
	// waiting is why it has not started, unless it simply has not yet. lost is why it will not finish.
	waiting, lost string
	// image is the one that runs, by its digest if the node tells that.
	image               string
	started, pullFailed bool
}

// The reasons for which a container waits.
var (
	usual      = []string{"ContainerCreating", "PodInitializing"}
	pullErrors = []string{"ErrImagePull", "ImagePullBackOff"}
	hopeless   = []string{"InvalidImageName", "ErrImageNeverPull"}
)

func because(reason, message string) string {
	if message = strings.TrimSpace(message); message == "" {
		return reason
	}
	return reason + ": " + message
}

func conditionOf(pod *core.Pod, gone bool) (c condition) {
	var disruption string
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == core.PodScheduled && condition.Status == core.ConditionFalse:
			c.waiting = because(condition.Reason, condition.Message)
		case condition.Type == core.DisruptionTarget && condition.Status == core.ConditionTrue:
			disruption = because(condition.Reason, condition.Message)
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container {
			c.readContainer(status)
		}
	}
	switch {
	case pod.Status.Phase == core.PodFailed && pod.Status.Reason != "":
		c.lost = because(pod.Status.Reason, pod.Status.Message)
	case gone || pod.DeletionTimestamp != nil:
		c.lost = cmp.Or(disruption, deleted)
	case c.lost != "" || pod.Status.Phase == core.PodFailed:
		c.lost = cmp.Or(disruption, c.lost, "its pod has failed")
	}
	return c
}

func (c *condition) readContainer(status core.ContainerStatus) {
	waiting, ended := status.State.Waiting, status.State.Terminated
	c.started, c.image = status.State.Running != nil || ended != nil, status.Image
	if _, digest, found := strings.Cut(status.ImageID, "sha256:"); found && !strings.Contains(c.image, digest) {
		c.image += " (sha256:" + digest + ")"
	}
	switch {
	case ended != nil && ended.ExitCode != 0:
		c.lost = because(fmt.Sprintf("%s, with exit status %d", ended.Reason, ended.ExitCode), lastWords(ended.Message))
		if ended.Reason == "OOMKilled" {
			c.lost += "; raise --worker-memory, and any limit"
		}
	case waiting == nil || slices.Contains(usual, waiting.Reason):
	case slices.Contains(hopeless, waiting.Reason):
		c.lost = because(waiting.Reason, waiting.Message)
	default:
		c.waiting, c.pullFailed = because(waiting.Reason, waiting.Message), slices.Contains(pullErrors, waiting.Reason)
	}
}

// lastWords takes the reports, each of which is one word, out of the end of a log.
func lastWords(log string) string {
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return !strings.Contains(line, " ") })
	return strings.Join(lines, "\n")
}
