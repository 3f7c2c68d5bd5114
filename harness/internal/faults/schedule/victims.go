package schedule

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/admin"
)

// askTimeout gives up on a broker that another fault has frozen.
const askTimeout = time.Second

// PickVictims names a victim for each fault whose role leaves a choice, unless it has one: a
// broker that the seed draws, or the app's next instance. No choice then depends on the other
// faults, so any of them can be taken out, and the rest stay as they were.
func PickVictims(list []faults.Fault, seed int64, brokers, instances []string) {
	turn := 0
	for i, f := range list {
		switch {
		case f.Victim != "" || f.Do.InTurn:
		case f.Who == faults.Random:
			drawn := slices.Clone(brokers)
			rand.New(rand.NewPCG(uint64(seed), uint64(i))).Shuffle(len(drawn), func(a, b int) { drawn[a], drawn[b] = drawn[b], drawn[a] })
			list[i].Victim = drawn[0]
		case f.Who == faults.App:
			list[i].Victim = instances[turn%len(instances)]
			turn++
		}
	}
}

// reservations keeps two faults off one victim, by its name. It is safe for concurrent use.
type reservations struct{ sync.Map }

func (r *reservations) takeFirst(candidates []faults.Victim) (faults.Victim, error) {
	for _, victim := range candidates {
		// An app that has crashed is down until the lab has started it again.
		if process, mayCrash := victim.Process.(interface{ Running() bool }); mayCrash && !process.Running() {
			continue
		}
		if _, taken := r.LoadOrStore(victim.Name, true); !taken {
			return victim, nil
		}
	}
	return faults.Victim{}, errors.New("whoever has the role is down, or under another fault")
}

// takeAll takes none unless all are free, or two faults could each hold a victim that the other waits for.
func (r *reservations) takeAll(victims []faults.Victim) error {
	for i := range victims {
		if _, err := r.takeFirst(victims[i : i+1]); err != nil {
			for _, taken := range victims[:i] {
				r.release(taken)
			}
			return err
		}
	}
	return nil
}

func (r *reservations) release(victim faults.Victim) { r.Delete(victim.Name) }

// reserve waits until a candidate is free: after another fault, an election may be under way.
func (f *activeFault) reserve(candidates func(context.Context) ([]faults.Victim, error)) (victim faults.Victim) {
	f.t.Reach(fmt.Sprintf("there is a victim for %q", f.Fault), func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		found, err := candidates(ctx)
		if err == nil {
			victim, err = f.taken.takeFirst(found)
		}
		return err
	})
	return victim
}

// holders lists who has the fault's role now, the best victim first.
func (f *activeFault) holders(ctx context.Context) ([]faults.Victim, error) {
	switch f.Who {
	case "":
		if f.OnBrokers() {
			return []faults.Victim{{Name: "the cluster"}}, nil
		}
		return []faults.Victim{{Name: f.Topics[0].Label(), Topics: f.Topics, Grown: f.Grown}}, nil
	case faults.Controller:
		id, err := f.env.Admin.ActiveController(ctx)
		return brokers(id), err
	case faults.Coordinator:
		id, err := f.env.Admin.Coordinator(ctx, f.Group)
		return brokers(id), err
	case faults.Leader:
		p, err := f.loadedPartition(ctx)
		return brokers(p.Leader), err
	case faults.Follower:
		p, err := f.loadedPartition(ctx)
		followers := slices.DeleteFunc(p.ISR, func(id int32) bool { return id == p.Leader })
		// Losing the controller too would add an election to what is measured.
		if controller, err := f.env.Admin.ActiveController(ctx); err == nil && len(followers) > 1 && followers[0] == controller {
			slices.Reverse(followers)
		}
		return brokers(followers...), err
	}
	return f.inOrder(f.everyone()), nil
}

// inOrder begins with the victim that the fault names.
func (f *activeFault) inOrder(all []faults.Victim) []faults.Victim {
	first := max(0, slices.IndexFunc(all, func(v faults.Victim) bool { return v.Name == f.Victim }))
	return slices.Concat(all[first:], all[:first])
}

// brokers leaves out the -1 of a role that nobody has.
func brokers(ids ...int32) (victims []faults.Victim) {
	for _, id := range ids {
		if id >= 0 {
			victims = append(victims, faults.Broker(id))
		}
	}
	return victims
}

func (f *activeFault) everyone() []faults.Victim {
	ids := f.Who.Nodes()
	switch {
	case !f.OnBrokers():
		return f.Clients[f.Who]
	case ids == nil && f.Do != faults.Upgrade:
		return brokers(broker.IDs(f.t)...)
	}
	var all []int32
	f.t.Reach(fmt.Sprintf("the nodes of %q are there", f.Fault), func(ctx context.Context) error {
		nodes, err := f.env.Cluster.Nodes(ctx)
		all = nil
		for _, n := range nodes {
			all = append(all, n.ID)
		}
		for _, id := range ids {
			if !slices.Contains(all, id) {
				return cluster.NoSuchNode(id, nodes) // Its broker may not have been added yet.
			}
		}
		return err
	})
	if ids == nil {
		ids = all
	}
	return brokers(ids...)
}

// loadedPartition asks a broker under no fault: one that is cut off goes on calling itself leader.
func (f *activeFault) loadedPartition(ctx context.Context) (admin.Partition, error) {
	err := errors.New("every broker is under a fault")
	for _, id := range broker.IDs(f.t) {
		if _, struck := f.taken.Load(faults.Broker(id).Name); struck {
			continue
		}
		var partitions []admin.Partition
		if partitions, err = f.env.Admin.PartitionsFrom(ctx, id, f.Topics[0].Name()); err == nil {
			return partitions[min(int(f.Partition), len(partitions)-1)], nil
		}
	}
	return admin.Partition{Leader: -1}, err
}
