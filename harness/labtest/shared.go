package labtest

import (
	"context"
	"path/filepath"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/cluster"
)

// shared is a backend whose usual cluster outlives each run. The runner heals and cleans it, as it does one that is up.
type shared struct {
	cluster.Backend
	target cluster.Target
	// kept is nil until a test needs it.
	kept   cluster.Cluster
	unlock func()
}

func share(ctx context.Context, backend cluster.Backend) (_ *shared, err error) {
	s := &shared{Backend: backend, unlock: func() {}}
	// `go test ./...` runs packages side by side. On a cluster that all of them would use, they take turns.
	if _, existing := backend.(cluster.Existing); existing {
		dir, err := home.Dir()
		if err == nil {
			s.unlock, err = home.Lock(ctx, filepath.Join(dir, "labtest.lock"))
		}
		if err != nil {
			return nil, err
		}
	}
	if s.target, err = backend.Prepare(ctx); err != nil {
		s.unlock()
		return nil, err
	}
	return s, nil
}

func (s *shared) asShared() cluster.Target {
	target := s.target
	target.Disposable = false
	return target
}

// Open boots another cluster for a layout that the usual one does not have, and replaces one that a test has broken.
func (s *shared) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	if layout != s.target.DefaultLayout() && s.target.Boots(layout) {
		return s.Backend.Open(ctx, layout)
	}
	if s.kept != nil && s.target.Disposable && s.kept.Check(ctx) != nil {
		if err := s.closeKept(); err != nil {
			return nil, err
		}
	}
	if s.kept == nil {
		opened, err := s.Backend.Open(ctx, layout)
		if err != nil {
			return nil, err
		}
		s.kept = opened
	}
	return lent{s.kept}, nil
}

// lent is a cluster that its borrower cannot close.
type lent struct{ cluster.Cluster }

func (lent) Close() error { return nil }

func (s *shared) closeKept() (err error) {
	if s.kept != nil {
		err = s.kept.Close()
	}
	s.kept = nil
	return err
}

func (s *shared) close() error {
	defer s.unlock()
	return s.closeKept()
}
