package kube

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/remote"
)

const (
	retryInterval   = time.Second
	warningInterval = 2 * time.Second
)

// watcher turns what becomes of the pods into news. Events come in order, so the first pod
// that it tells of as lost is the cause, and not one that the Job controller ended in consequence.
type watcher struct {
	*launched
	known map[int]*watchedPod
}

type watchedPod struct {
	name string
	condition
	// followed is set once its log is being read, and told once its loss has been passed on.
	followed, told bool
}

// watchPods outlasts an API server that is away for a while.
func (l *launched) watchPods(ctx context.Context) {
	w := &watcher{launched: l, known: map[int]*watchedPod{}}
	for again := true; again; again = await.Sleep(ctx, retryInterval) {
		if err := w.listAndWatch(ctx); err != nil {
			w.tell(ctx, remote.News{Worker: remote.Everyone, Waiting: l.explain("watch pods", err).Error()})
		}
	}
}

func (w *watcher) listAndWatch(ctx context.Context) error {
	options := podsOf(w.name)
	listing, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := w.pods.List(listing, options)
	if err != nil {
		return err
	}
	for index, watched := range w.known {
		if !slices.ContainsFunc(list.Items, func(pod core.Pod) bool { return pod.Name == watched.name }) {
			w.lose(ctx, index, deleted)
		}
	}
	for _, pod := range list.Items {
		w.see(ctx, &pod, false)
	}
	options.ResourceVersion = list.ResourceVersion
	changes, err := w.pods.Watch(ctx, options)
	if err != nil {
		return err
	}
	defer changes.Stop()
	warnings := time.NewTicker(warningInterval)
	defer warnings.Stop()
	for {
		select {
		case <-warnings.C:
			w.passOnWarnings(ctx)
		case change := <-changes.ResultChan():
			pod, isPod := change.Object.(*core.Pod)
			if !isPod {
				return nil // The watch has ended, as they do.
			}
			w.see(ctx, pod, change.Type == watch.Deleted)
		}
	}
}

func (w *watcher) see(ctx context.Context, pod *core.Pod, gone bool) {
	index, err := strconv.Atoi(pod.Annotations[batch.JobCompletionIndexAnnotation])
	if err != nil || index < 0 || index >= w.workers {
		return
	}
	known := w.known[index]
	if known == nil {
		known = &watchedPod{name: pod.Name}
		w.known[index] = known
		w.tell(ctx, remote.News{Worker: index, Place: &remote.Place{Pod: pod.Name}})
	}
	if known.name != pod.Name {
		w.lose(ctx, index, "Kubernetes started a second pod for it, "+pod.Name)
		return
	}
	now := conditionOf(pod, gone)
	if now.started && !known.followed {
		known.followed = true
		w.tell(ctx, remote.News{Worker: index, Place: &remote.Place{Pod: pod.Name, Node: pod.Spec.NodeName, Image: now.image}})
		w.watchers.Go(func() { w.followLog(ctx, index, pod.Name) })
	}
	changed := now.waiting != known.waiting
	known.condition = now
	switch {
	case now.lost != "":
		w.lose(ctx, index, now.lost)
	case now.pullFailed && w.count(func(p *watchedPod) bool { return p.pullFailed }) == w.workers:
		// One node's pull may fail by chance, and is tried again. If all do, the image is wrong.
		w.lose(ctx, index, now.waiting+"; check --worker-image, and give any imagePullSecrets in --worker-pod")
	case changed && now.waiting != "":
		w.tell(ctx, remote.News{Worker: index, Waiting: now.waiting})
	}
}

func (w *watcher) count(is func(*watchedPod) bool) (n int) {
	for _, pod := range w.known {
		if is(pod) {
			n++
		}
	}
	return n
}

// lose tells of a worker once. It adds the Job's own reason, if that is why the pod has gone.
func (w *watcher) lose(ctx context.Context, index int, reason string) {
	if known := w.known[index]; !known.told {
		known.told = true
		if reason == deleted {
			reason += w.whyDeleted(ctx)
		}
		w.tell(ctx, remote.News{Worker: index, Lost: reason})
	}
}

// whyDeleted waits for the Job controller, which deletes the pods before it says why. Any lost pod fails the Job.
func (w *watcher) whyDeleted(ctx context.Context) (why string) {
	const patience = 5 * time.Second
	_ = await.Until(ctx, patience, func(ctx context.Context) error {
		job, err := w.jobs.Get(ctx, w.name, meta.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			why = ", as was its Job"
		case err != nil:
			return err
		case len(job.Status.Conditions) == 0:
			return errors.New("the Job has not failed yet")
		case job.Status.Conditions[0].Reason == batch.JobReasonDeadlineExceeded:
			why = ": " + because(job.Status.Conditions[0].Reason, job.Status.Conditions[0].Message) + "; raise --job-deadline"
		}
		return nil
	})
	return why
}

// passOnWarnings is for what no pod's status shows: a quota or a policy that refuses the pods, or a volume or a network that fails.
func (w *watcher) passOnWarnings(ctx context.Context) {
	if w.count(func(p *watchedPod) bool { return p.started }) == w.workers {
		return
	}
	asking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	events, err := w.events.List(asking, meta.ListOptions{FieldSelector: "type=" + core.EventTypeWarning})
	if err != nil {
		return // They only explain, so the lab does without the right to them.
	}
	latest := map[string]core.Event{}
	for _, event := range events.Items {
		about := event.InvolvedObject.Name
		if before, seen := latest[about]; strings.HasPrefix(about, w.name) && (!seen || !event.LastTimestamp.Before(&before.LastTimestamp)) {
			latest[about] = event
		}
	}
	if event, warned := latest[w.name]; warned && len(w.known) < w.workers {
		w.tell(ctx, remote.News{Worker: remote.Everyone, Waiting: because(event.Reason, event.Message)})
	}
	for index, pod := range w.known {
		if event, warned := latest[pod.name]; warned && !pod.started && pod.waiting == "" {
			w.tell(ctx, remote.News{Worker: index, Waiting: because(event.Reason, event.Message)})
		}
	}
}
