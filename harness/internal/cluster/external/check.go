package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/internal/cluster"
)

// deadAfter is how long a broker that the lab did not take down may leave a request unanswered.
// It is longer than downAfter, because one that is only slow must not end a run.
const deadAfter = 10 * time.Second

// Check fails if a broker that this run has not taken down does not answer. It
// asks on connections that it keeps, to spare the target a login each time.
// If the owner may restart brokers, it fails only if none answers, and else marks the silent ones as absent.
func (c *Cluster) Check(ctx context.Context) error {
	failures := make([]error, len(c.nodes))
	var asking sync.WaitGroup
	for i, broker := range c.watcher.SeedBrokers() {
		asking.Go(func() {
			if c.shouldAnswer(c.nodes[i]) && ping(ctx, broker, downAfter) != nil {
				failures[i] = c.confirmDeath(ctx, c.nodes[i])
			}
		})
	}
	asking.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !c.ownerRestarts || !slices.Contains(failures, nil) {
		return errors.Join(failures...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, n := range c.nodes {
		if failures[i] != nil && !n.absent {
			n.Exits++
		}
		n.absent = failures[i] != nil
	}
	return nil
}

func (c *Cluster) shouldAnswer(n *node) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return n.isUp()
}

func (n *node) isUp() bool { return n.State == cluster.Running && n.confirmed }

// confirmDeath rules out a fault that began meanwhile, and a kept connection that was merely dropped.
func (c *Cluster) confirmDeath(ctx context.Context, n *node) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !n.isUp() {
		return nil
	}
	asked := time.Now()
	err := c.askWithin(ctx, n, deadAfter)
	if err != nil && time.Since(asked) > deadAfter+downAfter {
		return nil // It was the lab that stood still. The next check will tell.
	}
	if err != nil {
		return fmt.Errorf("node %d stopped answering at %s, and the lab did not take it down: %w", n.ID, n.Address, err)
	}
	return nil
}
