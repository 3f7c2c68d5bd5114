package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"kafkalab/harness/internal/base/disk"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/cluster"
)

var errAlreadyUp = errors.New("a cluster is already up, or on its way; see `kafkalab status`, or stop it with `kafkalab down`")

// Plan is the cluster to keep.
type Plan struct {
	Backend cluster.Backend
	// Recipe is what Backend was given.
	Recipe Recipe
	Label  string
	// NoProxy gives up isolating nodes and watching their writes, so that speed can be measured on this cluster.
	NoProxy bool
}

// Serve is the keeper. It boots a cluster, calls ready, and serves until it is
// told to go down or the context ends.
func Serve(ctx context.Context, plan Plan, ready func() error) (err error) {
	lockFile, err := stateFile(keeperLock)
	if err != nil {
		return err
	}
	lock := flock.New(lockFile)
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(errAlreadyUp, err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	target, err := plan.Backend.Prepare(ctx)
	if err != nil {
		return err
	}
	target.Label = plan.Label
	target.Proxied = target.PeerProxy && !plan.NoProxy
	watchDisks := target.Can(cluster.PowerCut) && !plan.NoProxy && disk.Unavailable() == nil
	kept, err := plan.Backend.Open(ctx, cluster.Layout{Topology: target.DefaultTopology(), Proxied: target.Proxied, WatchDisks: watchDisks})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	// To its users, this is one fixed cluster. They boot any other themselves.
	target.Disposable = false
	if !target.CustomSettings {
		target.Topologies = target.Topologies[:min(1, len(target.Topologies))]
	}

	ctx, down := context.WithCancel(ctx)
	defer down()
	return serve(ctx, &service{ctx: ctx, down: down, target: target, recipe: plan.Recipe, cluster: kept}, ready)
}

func serve(ctx context.Context, s *service, ready func() error) error {
	server := rpc.NewServer()
	if err := server.RegisterName("Keeper", s); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "kafkalab-up-") // Only this user may enter it.
	if err != nil {
		return err
	}
	remover, err := process.NewFamily(dir)
	if err != nil {
		return err
	}
	defer remover.Close()
	socket := filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	link, err := stateFile(socketLink)
	if err != nil {
		return err
	}
	_ = os.Remove(link) // A killed keeper leaves one.
	if err := os.Symlink(socket, link); err != nil {
		return err
	}
	go server.Accept(listener)
	if err := ready(); err != nil {
		return err
	}
	<-ctx.Done()
	return os.Remove(link)
}

// service has the form that net/rpc asks for.
type service struct {
	ctx     context.Context
	down    func()
	target  cluster.Target
	recipe  Recipe
	cluster cluster.Cluster
}

func (s *service) Status(_ struct{}, status *Status) error {
	nodes, err := s.cluster.Nodes(s.ctx)
	*status = Status{Target: s.target, Connection: s.cluster.Connection(), Nodes: nodes, Recipe: s.recipe}
	return err
}

func (s *service) Do(order cluster.Order, _ *struct{}) error {
	return s.cluster.Do(s.ctx, order.Action, order.Node)
}

func (s *service) Alter(order cluster.Order, outcome *cluster.Outcome) (err error) {
	alterable, can := s.cluster.(cluster.Alterable)
	if !can {
		return cluster.ErrCannot
	}
	*outcome, err = alterable.Alter(s.ctx, order)
	return err
}

func (s *service) Check(_ struct{}, _ *struct{}) error {
	if s.ctx.Err() != nil {
		return cluster.ErrGone
	}
	// A run whose faults may end a broker boots its own cluster. Here the node has only had one by hand, before the run.
	nodes, _ := s.cluster.Nodes(s.ctx)
	for _, n := range nodes {
		if n.State == cluster.Exited && s.target.Boots(cluster.Layout{Altered: true}) {
			return fmt.Errorf("node %d died unplanned; its log is in the run folder", n.ID)
		}
	}
	return s.cluster.Check(s.ctx)
}

func (s *service) SaveLogs(dir string, _ *struct{}) error { return s.cluster.SaveLogs(s.ctx, dir) }

func (s *service) Down(_ struct{}, _ *struct{}) error {
	s.down()
	return nil
}
