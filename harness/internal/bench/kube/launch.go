package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/remote"
)

// withItsPods is not the default for a Job.
var withItsPods = meta.DeletePropagationBackground

// explain adds the remedy to Kubernetes' own words.
func (c *Cluster) explain(doing string, err error) error {
	var remedy string
	switch _, answered := errors.AsType[*apierrors.StatusError](err); {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		remedy = "; examples/kube/rbac.yaml has the rights that the lab needs"
	case apierrors.IsNotFound(err):
		remedy = "; check --namespace"
	case apierrors.IsUnauthorized(err), !answered:
		remedy = "; check --context, and that `kubectl get pods` works"
	}
	return fmt.Errorf("cannot %s in the namespace %s: %w%s", doing, c.namespace, err, remedy)
}

// Check has the API server try all that a Job takes, and keep none of it. What it would refuse is then found before the target is touched.
func (c *Cluster) Check(ctx context.Context, planned remote.Job) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	dry, options := []string{meta.DryRunAll}, podsOf(planned.Name)
	job, err := c.jobs.Create(ctx, c.job(planned), meta.CreateOptions{DryRun: dry})
	if err != nil {
		return c.explain("create a Job", err)
	}
	if _, err := c.secrets.Create(ctx, secretOf(job), meta.CreateOptions{DryRun: dry}); err != nil {
		return c.explain("create a Secret", err)
	}
	if _, err := c.pods.List(ctx, options); err != nil {
		return c.explain("list pods", err)
	}
	watch, err := c.pods.Watch(ctx, options)
	if err != nil {
		return c.explain("watch pods", err)
	}
	watch.Stop()
	// Neither the pod nor the Job exists, but the API server checks the rights first.
	if err := c.log(planned.Name, &core.PodLogOptions{}).Do(ctx).Error(); apierrors.IsForbidden(err) {
		return c.explain("read a pod's log", err)
	}
	if err := c.jobs.Delete(ctx, planned.Name, meta.DeleteOptions{DryRun: dry, PropagationPolicy: &withItsPods}); apierrors.IsForbidden(err) {
		return c.explain("delete a Job", err)
	}
	return nil
}

// launched is a Job that exists, and those who watch it.
type launched struct {
	*Cluster
	name    string
	workers int
	news    chan remote.News

	watchers sync.WaitGroup
	stop     context.CancelFunc
	removed  bool
}

// Launch creates the Job and its Secret.
func (c *Cluster) Launch(ctx context.Context, planned remote.Job) (remote.Launched, error) {
	if len(planned.Orders) > core.MaxSecretSize {
		return nil, fmt.Errorf("the workers' orders take %d bytes, and a Secret holds 1 MiB; use a smaller payload file, or fewer trusted certificates", len(planned.Orders))
	}
	watching, stop := context.WithCancel(ctx)
	l := &launched{Cluster: c, name: planned.Name, workers: planned.Workers, news: make(chan remote.News, planned.Workers), stop: stop}
	// A request that Ctrl-C cut short could create the Job after its deletion.
	ctx = context.WithoutCancel(ctx)
	if mayExist, err := l.create(ctx, planned); err != nil {
		stop()
		if mayExist {
			err = errors.Join(err, l.Remove(ctx))
		}
		return nil, err
	}
	l.watchers.Go(func() { l.watchPods(watching) })
	return l, nil
}

func (l *launched) create(ctx context.Context, planned remote.Job) (mayExist bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	job, err := l.jobs.Create(ctx, l.job(planned), meta.CreateOptions{})
	if err != nil {
		refusal, answered := errors.AsType[*apierrors.StatusError](err)
		return !answered || refusal.Status().Code >= 500, l.explain("create a Job", err)
	}
	orders := secretOf(job)
	orders.Data = map[string][]byte{ordersFile: planned.Orders}
	_, err = l.secrets.Create(ctx, orders, meta.CreateOptions{})
	return true, l.explain("create a Secret", err)
}

func (l *launched) News() <-chan remote.News { return l.news }

func (l *launched) tell(ctx context.Context, news remote.News) {
	select {
	case l.news <- news:
	case <-ctx.Done():
	}
}

func podsOf(job string) meta.ListOptions {
	return meta.ListOptions{LabelSelector: jobLabel + "=" + job}
}

// Remove deletes the Job. Kubernetes then deletes the pods and the Secret.
func (l *launched) Remove(ctx context.Context) error {
	// Together they are within what a cleanup may take.
	const patience, patienceWithPods = 30 * time.Second, 75 * time.Second
	l.stop()
	l.watchers.Wait()
	if l.removed {
		return nil
	}
	var failure error
	err := await.Until(ctx, patience, func(ctx context.Context) error {
		failure = l.jobs.Delete(ctx, l.name, meta.DeleteOptions{PropagationPolicy: &withItsPods})
		if apierrors.IsNotFound(failure) {
			failure = nil
		}
		if apierrors.IsForbidden(failure) {
			return nil
		}
		return failure
	})
	if err != nil || failure != nil {
		return fmt.Errorf("the Job is left behind: %w; run `kubectl delete job %s --namespace %s`", errors.Join(failure, ctx.Err()), l.name, l.namespace)
	}
	l.removed = true
	err = await.Until(ctx, patienceWithPods, func(ctx context.Context) error {
		pods, err := l.pods.List(ctx, podsOf(l.name))
		if err == nil && slices.ContainsFunc(pods.Items, mayRun) {
			err = errors.New("a node has not confirmed that its pod has ended")
		}
		return err
	})
	if err != nil {
		// A node that is cut off keeps its pod for as long as that lasts, which is no fault of the lab's.
		l.note(fmt.Sprintf("the Job %s is deleted, but its pods may still run: %v", l.name, err))
	}
	return nil
}

func mayRun(pod core.Pod) bool {
	return pod.Status.Phase != core.PodSucceeded && pod.Status.Phase != core.PodFailed
}
