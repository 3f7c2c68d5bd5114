package hunt

import (
	"context"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/admin"
)

type states struct{ faults.Recent }

// note takes a client's event.
func (s *states) note(e history.Event) {
	switch {
	case e.Type == history.Revoke || e.Type == history.Lose:
		s.Touch(faults.Rebalance)
	case e.Type == history.SendStart && e.Txn != "":
		s.Touch(faults.OpenTransaction)
	case begins(e) && (e.Type == history.Commit || e.Type == history.Transaction && e.Name == "commit"):
		s.Touch(faults.Committing)
	}
}

const (
	watchInterval = 100 * time.Millisecond
	// watchTimeout gives up on a broker that is frozen.
	watchTimeout = time.Second
)

// watchPartitions asks every broker, as one that is cut off knows nothing new. The history gets each change, as the first to know of it told it.
func (r *round) watchPartitions(ctx context.Context) {
	var mu sync.Mutex
	recorded := map[int32]admin.Partition{}
	for _, id := range r.env.BrokerIDs() {
		last := map[int32]admin.Partition{}
		r.t.Go(func() error {
			for await.Sleep(ctx, watchInterval) {
				look, cancel := context.WithTimeout(ctx, watchTimeout)
				partitions, _ := r.env.Admin.PartitionsFrom(look, id, r.topic.Name()) // A broker may be down.
				cancel()
				mu.Lock()
				for _, p := range partitions {
					if before, known := recorded[p.Number]; differs(last[p.Number], p) && differs(before, p) {
						r.recordChange(before, p, known)
						recorded[p.Number] = p
					}
					last[p.Number] = p
				}
				mu.Unlock()
			}
			return nil
		})
	}
}

func differs(a, b admin.Partition) bool { return a.Leader != b.Leader || !slices.Equal(a.ISR, b.ISR) }

func (r *round) recordChange(before, now admin.Partition, known bool) {
	if known && before.Leader != now.Leader {
		r.states.Touch(faults.Election)
	}
	if known && !slices.Equal(before.ISR, now.ISR) {
		r.states.Touch(faults.ISRChange)
	}
	r.t.Record(history.Event{Type: history.Replicas, Topic: r.topic.Label(), Partition: now.Number, Leader: now.Leader, ISR: now.ISR, Offset: -1})
}
