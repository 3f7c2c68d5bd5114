package hunt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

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
	// unanswered has, by instance and then by what it is, each operation that a library has not ended.
	unanswered map[string]map[string]bool
	// committed is when the group's last acknowledged commit began.
	committed time.Duration
	// reached is, for each partition, the offset after the highest that the group has read.
	reached map[int32]int64
}

func newProgress() *progress {
	return &progress{wrote: map[string]bool{}, quiet: map[string]bool{}, unanswered: map[string]map[string]bool{}, reached: map[int32]int64{}}
}

func (p *progress) newLife(instance string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lives++
	p.unanswered[instance] = map[string]bool{}
	return p.lives
}

// begins tells the event before a commit or an abort from the one after it.
func begins(e history.Event) bool {
	return e.Status == history.Unknown && e.Error == ""
}

func operationOf(e history.Event) string {
	if e.Type == history.Transaction {
		return fmt.Sprintf("the %s of transaction %s", e.Name, e.Txn)
	}
	return fmt.Sprintf("the send of record %d", e.ID)
}

func (p *progress) note(instance string, e history.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.Type == history.SendStart || e.Type == history.Transaction && begins(e) {
		p.unanswered[instance][operationOf(e)] = true
	} else if e.Type == history.Send || e.Type == history.Transaction {
		delete(p.unanswered[instance], operationOf(e))
	}
	switch {
	case e.Type == history.Send && e.Status == history.Acked:
		p.wrote[instance] = true
	case e.Type == history.Mark && e.Name == randomclient.Quiet:
		p.quiet[instance] = true
	case e.Type == history.Assign && e.Group != "":
		p.assigned = true
	case e.Type == history.Commit && e.Status == history.Acked:
		p.committed = max(p.committed, e.Start)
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
		switch open := slices.Sorted(maps.Keys(p.unanswered[instance])); {
		case p.quiet[instance]:
			return nil
		case len(open) > 0:
			return fmt.Errorf("%s still waits for its library to end %s", instance, open[0])
		default:
			return fmt.Errorf("%s has not written one more record and closed its producer", instance)
		}
	})
}

// caughtUp holds once the group has read up to some ends, and has committed since a time.
func (p *progress) caughtUp(ends map[int32]int64, since time.Duration) lab.Condition {
	return p.holds(func() error {
		for partition := range int32(len(ends)) {
			if p.reached[partition] < ends[partition] {
				return fmt.Errorf("the group has read partition %d up to offset %d of %d", partition, p.reached[partition], ends[partition])
			}
		}
		if p.committed < since {
			return errors.New("none of the group's commits has been acknowledged")
		}
		return nil
	})
}
