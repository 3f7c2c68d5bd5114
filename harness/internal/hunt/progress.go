package hunt

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/run/workerproc/randomclient"
	"kafkalab/harness/lab"
)

// progress is how far the clients have got. It is safe for concurrent use.
type progress struct {
	mu       sync.Mutex
	lives    int
	assigned bool
	// wrote and quiet are by instance.
	wrote, quiet map[string]bool
	// reached is, for each partition, the offset after the highest that the group has read.
	reached map[int32]int64
}

func (p *progress) newLife() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lives++; p.lives == 1 {
		p.wrote, p.quiet, p.reached = map[string]bool{}, map[string]bool{}, map[int32]int64{}
	}
	return p.lives
}

func (p *progress) note(instance string, e history.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e.Type == history.Send && e.Status == history.Acked:
		p.wrote[instance] = true
	case e.Type == history.Mark && e.Name == randomclient.Quiet:
		p.quiet[instance] = true
	case e.Type == history.Assign && e.Group != "":
		p.assigned = true
	case e.Type == history.Process && e.Group != "":
		p.reached[e.Partition] = max(p.reached[e.Partition], e.Offset+1)
	}
}

func (p *progress) holds(condition func() error) lab.Condition {
	return func(context.Context) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		return condition()
	}
}

func (p *progress) begun(instances []string) lab.Condition {
	return p.holds(func() error {
		for _, name := range instances {
			if !p.wrote[name] {
				return fmt.Errorf("no send of %s was acknowledged", name)
			}
		}
		if !p.assigned {
			return errors.New("no consumer has a partition")
		}
		return nil
	})
}

// finished holds once an instance has written after the faults, and all its sends have ended.
func (p *progress) finished(instance string) lab.Condition {
	return p.holds(func() error {
		if !p.quiet[instance] {
			return fmt.Errorf("%s has not ended its open sends and written one more record", instance)
		}
		return nil
	})
}

func (p *progress) readUpTo(ends map[int32]int64) lab.Condition {
	return p.holds(func() error {
		for partition := range int32(len(ends)) {
			if p.reached[partition] < ends[partition] {
				return fmt.Errorf("the group has read partition %d up to offset %d of %d", partition, p.reached[partition], ends[partition])
			}
		}
		return nil
	})
}
