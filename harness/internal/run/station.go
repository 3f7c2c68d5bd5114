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
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
)

const (
	crashCheckInterval = 250 * time.Millisecond
	// On someone else's cluster, a check is a request to each broker.
	attachedCheckInterval = time.Second
)

// station keeps one cluster in working order: it opens it when first asked, and
// replaces it if it breaks. A station that one lane has to itself also changes layouts.
type station struct {
	runner *runner

	mu      sync.Mutex
	current *site
}

// site is an open cluster.
type site struct {
	*env.Site
	layout cluster.Layout
	// logs is its folder in the run folder.
	logs string
	// ctx ends with the run, or with the reason why the cluster is no longer usable.
	ctx     context.Context
	condemn context.CancelCauseFunc
	// users counts the attempts on it, and its crash watcher.
	users sync.WaitGroup
}

// acquire returns a usable site. The caller calls users.Done.
func (s *station) acquire(ctx context.Context, layout cluster.Layout) (*site, error) {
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
			// Under the lock, so that the lanes behind this one do not each try a boot.
			s.runner.stop(err)
			return nil, err
		}
	}
	s.current.users.Add(1)
	return s.current, nil
}

func (s *station) open(ctx context.Context, layout cluster.Layout) error {
	r, began := s.runner, time.Now()
	name := fmt.Sprint("cluster-", r.next(&r.sites))
	step, done := r.Progress.Begin(name)
	defer done()
	step("waiting for " + r.Folder.Target.String())

	opened, err := r.Backend.Open(ctx, layout)
	if err != nil {
		return err
	}
	booted := seconds(began)
	here, target := &site{layout: layout, logs: "logs/" + name}, r.Folder.Target
	target.Disposable = target.Boots(layout)
	here.ctx, here.condemn = context.WithCancelCause(ctx)
	here.users.Go(func() { here.watchForCrashes(opened, target) })
	s.current = here
	if here.Site, err = env.Survey(here.ctx, target, opened, env.Names{Prefix: r.Prefix, Run: r.Folder.ID}); err != nil {
		return cmp.Or(context.Cause(here.ctx), err)
	}
	r.update(func(run *runfolder.Run) { run.Boots = append(run.Boots, booted) })
	r.Progress.Note(fmt.Sprintf("%s is ready after %.1f s", name, booted))
	return nil
}

// bootAside gives one attempt a cluster of its own, beside the one that it runs on.
func (r *runner) bootAside(ctx context.Context, layout cluster.Layout, broke func(error)) (*env.Site, func(), error) {
	aside := &station{runner: r}
	if err := aside.open(ctx, layout); err != nil {
		return nil, aside.close, err
	}
	here := aside.current
	context.AfterFunc(here.ctx, func() { broke(context.Cause(here.ctx)) })
	return here.Site, aside.close, nil
}

// layout is that of the open cluster, if there is one.
func (s *station) layout() (_ cluster.Layout, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.ctx.Err() != nil {
		return cluster.Layout{}, false
	}
	return s.current.layout, true
}

func (s *site) watchForCrashes(watched cluster.Cluster, target cluster.Target) {
	interval := crashCheckInterval
	if target.Attached {
		interval = attachedCheckInterval
	}
	for await.Sleep(s.ctx, interval) {
		if err := watched.Check(s.ctx); err != nil {
			s.condemn(err)
		}
	}
}

// lost is why the run cannot go on, if the site is unusable and the lab cannot replace it.
func (s *site) lost() error {
	if s.ctx.Err() == nil || s.Target.Disposable {
		return nil
	}
	return fmt.Errorf("the target is gone or unhealthy, so the run stops; run again once it is back.\n%w", context.Cause(s.ctx))
}

// awaitHealth condemns a cluster that does not recover: its next verdict could not be trusted.
func (s *site) awaitHealth(ctx context.Context) error {
	err := s.AwaitHealth(ctx)
	if err != nil {
		s.condemn(err)
	}
	return err
}

func (s *station) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.closeCurrent()
	}
}

func (s *station) closeCurrent() {
	here := s.current
	s.current = nil
	if err := here.lost(); err != nil {
		s.runner.stop(err)
	}
	here.condemn(nil)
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
