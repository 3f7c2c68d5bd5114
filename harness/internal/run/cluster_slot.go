package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

const (
	crashCheckInterval = 250 * time.Millisecond
	// On someone else's cluster, a check is a request to each broker.
	attachedCheckInterval = time.Second
)

// clusterSlot keeps one cluster in working order: it opens it when first asked, and
// replaces it if it breaks. A slot that runs one job at a time also changes layouts.
type clusterSlot struct {
	runner *runner

	mu      sync.Mutex
	current *slotCluster
}

// slotCluster is an open cluster.
type slotCluster struct {
	*env.OpenCluster
	layout cluster.Layout
	// logs is its folder in the run folder.
	logs string
	// ctx ends with the run, or with the reason why the cluster is no longer usable.
	ctx    context.Context
	retire context.CancelCauseFunc
	// users counts the attempts on it, and its crash watcher.
	users sync.WaitGroup
}

// acquire returns a usable cluster. The caller calls users.Done.
func (s *clusterSlot) acquire(ctx context.Context, layout cluster.Layout) (*slotCluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if s.current != nil && s.current.ctx.Err() != nil {
		if err := s.current.lost(); err != nil {
			return nil, err
		}
		s.closeCurrent()
	}
	if s.current != nil && s.current.layout != layout {
		s.closeCurrent()
	}
	if s.current == nil {
		if err := s.open(ctx, layout); err != nil {
			// Under the lock, so that the jobs behind this one do not each try a boot.
			s.runner.stop(err)
			return nil, err
		}
	}
	s.current.users.Add(1)
	return s.current, nil
}

func (s *clusterSlot) open(ctx context.Context, layout cluster.Layout) error {
	r, began := s.runner, time.Now()
	name := fmt.Sprint("cluster-", r.next(&r.clusters))
	step, done := r.Progress.Begin(name)
	defer done()
	step("waiting for " + r.Folder.Target.String())

	opened, err := r.Backend.Open(ctx, layout)
	if err != nil {
		return err
	}
	booted := seconds(began)
	here, target := &slotCluster{layout: layout, logs: "logs/" + name}, r.Folder.Target
	target.Disposable = target.Boots(layout)
	here.ctx, here.retire = context.WithCancelCause(ctx)
	here.users.Go(func() { here.watchForCrashes(opened, target) })
	s.current = here
	if here.OpenCluster, err = env.Inspect(here.ctx, target, opened, env.Names{Prefix: r.Prefix, Run: r.Folder.ID}); err != nil {
		return cmp.Or(context.Cause(here.ctx), err)
	}
	r.update(func(run *runfolder.Run) { run.Boots = append(run.Boots, booted) })
	r.Progress.Note(fmt.Sprintf("%s is ready after %.1f s", name, booted))
	for _, caveat := range here.Caveats() {
		r.Progress.Note(caveat)
	}
	return nil
}

// bootAside gives one attempt a cluster of its own, beside the one that it runs on.
func (r *runner) bootAside(ctx context.Context, layout cluster.Layout, broke func(error)) (*env.OpenCluster, func(), error) {
	aside := &clusterSlot{runner: r}
	if err := aside.open(ctx, layout); err != nil {
		return nil, aside.close, err
	}
	here := aside.current
	context.AfterFunc(here.ctx, func() { broke(context.Cause(here.ctx)) })
	return here.OpenCluster, aside.close, nil
}

// layout is that of the open cluster, if there is one.
func (s *clusterSlot) layout() (_ cluster.Layout, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.ctx.Err() != nil {
		return cluster.Layout{}, false
	}
	return s.current.layout, true
}

func (s *slotCluster) watchForCrashes(watched cluster.Cluster, target cluster.Target) {
	interval := crashCheckInterval
	if target.Attached {
		interval = attachedCheckInterval
	}
	for await.Sleep(s.ctx, interval) {
		if err := watched.Check(s.ctx); err != nil {
			s.retire(err)
		}
	}
}

// lost is why the run cannot go on, if the cluster is unusable and the lab cannot replace it.
func (s *slotCluster) lost() error {
	if s.ctx.Err() == nil || s.Target.Disposable {
		return nil
	}
	if trouble := process.OutOfFiles(context.Cause(s.ctx).Error()); trouble != "" {
		return errors.New(trouble)
	}
	return fmt.Errorf("the target is gone or unhealthy, so the run stops; run again once it is back.\n%w", context.Cause(s.ctx))
}

// awaitHealth retires a cluster that does not recover: its next verdict could not be trusted.
func (s *slotCluster) awaitHealth(ctx context.Context) error {
	err := s.AwaitHealth(ctx)
	if err != nil {
		s.retire(err)
	}
	return err
}

func (s *clusterSlot) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.closeCurrent()
	}
}

func (s *clusterSlot) closeCurrent() {
	here := s.current
	s.current = nil
	if err := here.lost(); err != nil {
		s.runner.stop(err)
	}
	here.retire(nil)
	here.users.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	logs := s.runner.Folder.Path(here.logs)
	err := os.Mkdir(logs, 0o777)
	if err == nil {
		err = here.Cluster.SaveLogs(ctx, logs)
	}
	if err != nil {
		err = fmt.Errorf("the brokers' logs were not saved: %w", err)
	}
	err = errors.Join(err, here.Close())
	s.runner.mu.Lock()
	defer s.runner.mu.Unlock()
	s.runner.closing = errors.Join(s.runner.closing, err)
}
