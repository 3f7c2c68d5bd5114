package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/fault"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/lab"
)

// askTimeout gives up on a broker that another fault has frozen.
const askTimeout = time.Second

// victimLocks keeps two faults off one victim. It is safe for concurrent use.
type victimLocks struct {
	mu     sync.Mutex
	struck []fault.Victim
	// turn is the instance to strike next.
	turn int
}

// take reserves the first candidate that is free.
func (c *victimLocks) take(candidates ...fault.Victim) (fault.Victim, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, victim := range candidates {
		instance, isInstance := victim.(*app.Instance)
		if !slices.Contains(c.struck, victim) && (!isInstance || instance.Running()) {
			c.struck = append(c.struck, victim)
			return victim, nil
		}
	}
	return nil, errors.New("whoever has it is down, or under another fault")
}

func (c *victimLocks) release(victim fault.Victim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.struck = slices.DeleteFunc(c.struck, func(other fault.Victim) bool { return other == victim })
}

func (c *victimLocks) isStruck(victim fault.Victim) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.struck, victim)
}

func (c *victimLocks) nextTurn() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turn++
	return c.turn - 1
}

// choose waits until someone has the role: after another fault, an election may be under way.
func (b *activeFault) choose() (victim fault.Victim) {
	b.t.Reach(fmt.Sprintf("there is a victim for %q", b.Fault), func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		candidates, err := b.holders(ctx, b.Who)
		if err == nil {
			victim, err = b.victimLocks.take(candidates...)
		}
		return err
	})
	return victim
}

// holders lists who has a role now, the best victim first.
func (b *activeFault) holders(ctx context.Context, role scenario.Role) ([]fault.Victim, error) {
	if id, isNode := role.Node(); isNode {
		return brokers(id), nil
	}
	switch role {
	case scenario.Instance:
		all, turn := b.everyone(role), b.victimLocks.nextTurn()%len(b.instances)
		return slices.Concat(all[turn:], all[:turn]), nil
	case scenario.Random:
		all := b.everyone(scenario.Brokers)
		rand.New(rand.NewPCG(uint64(b.env.Seed), uint64(b.number))).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return all, nil
	case scenario.Controller:
		id, err := b.env.Admin.ActiveController(ctx)
		return brokers(id), err
	case scenario.Coordinator:
		id, err := b.env.Admin.Coordinator(ctx, b.group)
		return brokers(id), err
	}
	p, err := b.loadedPartition(ctx)
	if role == scenario.Leader {
		return brokers(p.Leader), err
	}
	followers := slices.DeleteFunc(p.ISR, func(id int32) bool { return id == p.Leader })
	// Losing the controller too would add an election to what is measured.
	if controller, err := b.env.Admin.ActiveController(ctx); err == nil && len(followers) > 1 && followers[0] == controller {
		slices.Reverse(followers)
	}
	return brokers(followers...), err
}

// brokers leaves out the -1 of a role that nobody has.
func brokers(ids ...int32) (victims []fault.Victim) {
	for _, id := range ids {
		if id >= 0 {
			victims = append(victims, fault.Broker(id))
		}
	}
	return victims
}

func (r *trial) everyone(role scenario.Role) (victims []fault.Victim) {
	if role == scenario.Instance {
		for _, instance := range r.instances {
			victims = append(victims, instance)
		}
		return victims
	}
	for _, broker := range r.env.Brokers {
		victims = append(victims, fault.Broker(broker.ID))
	}
	return victims
}

// loadedPartition is the input's first partition that gets records. It asks a broker
// under no fault: one that is cut off goes on calling itself leader.
func (r *trial) loadedPartition(ctx context.Context) (admin.Partition, error) {
	err := errors.New("every broker is under a fault")
	for _, broker := range r.env.Brokers {
		if r.victimLocks.isStruck(fault.Broker(broker.ID)) {
			continue
		}
		var partitions []admin.Partition
		if partitions, err = r.env.Admin.PartitionsFrom(ctx, broker.ID, r.input.Name()); err == nil {
			return partitions[min(int(r.tracker.loaded), len(partitions)-1)], nil
		}
	}
	return admin.Partition{Leader: -1}, err
}

// inSync holds when a broker is in the ISR of each of its partitions of the run's topics.
func (r *trial) inSync(broker fault.Broker) lab.Condition {
	return func(ctx context.Context) error {
		topics := []string{r.input.Name()}
		if r.output != nil {
			topics = append(topics, r.output.Name())
		}
		return r.env.Admin.InSync(ctx, int32(broker), topics...)
	}
}
