package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/lab"
)

const (
	// watchInterval is also the resolution of every time that is read off the ISR.
	watchInterval = 40 * time.Millisecond
	// watchTimeout gives up on a broker that is frozen.
	watchTimeout = time.Second
)

// Watcher records the leader, ISR and high watermark of a topic's first partition.
type Watcher struct {
	t     *lab.T
	topic *Topic
	// witness is the broker to ask, or -1 for the last leader.
	witness int32

	mu   sync.Mutex
	last history.Event
}

// Watch starts a watcher, which runs until the attempt ends. It returns once it
// has seen every replica in sync.
func Watch(t *lab.T, topic *Topic) *Watcher { return WatchFrom(t, topic, -1) }

// WatchFrom is Watch through the eyes of one broker. A leader that is cut off from the others goes on calling itself leader.
func WatchFrom(t *lab.T, topic *Topic, broker int32) *Watcher {
	w := &Watcher{t: t, topic: topic, witness: broker, last: history.Event{Leader: -1}}
	replicas := len(topic.describe(t)[0].Replicas)
	var running sync.WaitGroup
	running.Go(func() {
		for await.Sleep(t.Context(), watchInterval) {
			w.look()
		}
	})
	t.Cleanup(func(context.Context) error { running.Wait(); return nil })
	t.Reach("every replica is in sync", w.ISR(replicas))
	return w
}

// look asks the last leader first, so that the states come from one broker and
// never go backwards. While no broker answers, it records nothing.
func (w *Watcher) look() {
	ctx, cancel := context.WithTimeout(w.t.Context(), watchTimeout)
	defer cancel()
	last, admin := w.state(), w.topic.admin
	witness := last.Leader
	if w.witness >= 0 {
		witness = w.witness
	}
	partitions, err := admin.PartitionsFrom(ctx, witness, w.topic.name)
	if err != nil && w.witness < 0 {
		ctx, cancel = context.WithTimeout(w.t.Context(), watchTimeout)
		defer cancel()
		partitions, err = admin.Partitions(ctx, w.topic.name)
	}
	if err != nil {
		return
	}
	p := partitions[0]
	now := history.Event{T: w.t.Now(), Type: history.Replicas, Topic: w.topic.label, Partition: p.Number, Leader: p.Leader, ISR: p.ISR}
	if now.Offset, err = admin.ListedHighWatermark(ctx, p); err != nil {
		now.Offset = -1
	}
	if w.t.Context().Err() != nil || now.Leader == last.Leader && now.Offset == last.Offset && slices.Equal(now.ISR, last.ISR) {
		return
	}
	if len(p.ISR) < len(p.Replicas) {
		now.ELR, _ = admin.Eligible(ctx, witness, w.topic.name) // A target may not know of the ELR.
	}
	w.t.Record(now)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = now
}

func (w *Watcher) state() history.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last
}

// ISR holds when the partition has a leader, and that many replicas in sync.
func (w *Watcher) ISR(size int) lab.Condition {
	return func(context.Context) error {
		if state := w.state(); len(state.ISR) != size || state.Leader < 0 {
			return fmt.Errorf("the leader is %d and the ISR is %v", state.Leader, state.ISR)
		}
		return nil
	}
}

// Offline holds when the partition has no leader.
func (w *Watcher) Offline(context.Context) error {
	if leader := w.Leader(); leader >= 0 {
		return fmt.Errorf("the leader is %d", leader)
	}
	return nil
}

// Online holds when the partition has a leader, even one that cannot yet tell its high watermark.
func (w *Watcher) Online(context.Context) error {
	if w.Leader() < 0 {
		return errors.New("it has no leader")
	}
	return nil
}

// LedByOtherThan holds when the partition has a leader that answers for it, and it is not that broker.
func (w *Watcher) LedByOtherThan(broker int32) lab.Condition {
	return func(context.Context) error {
		if state := w.state(); state.Leader < 0 || state.Leader == broker || state.Offset < 0 {
			return fmt.Errorf("the leader is %d, with the high watermark %d", state.Leader, state.Offset)
		}
		return nil
	}
}

// Leader is the leader when last seen, or -1.
func (w *Watcher) Leader() int32 { return w.state().Leader }

// Followers is the replicas in sync, without the leader.
func (w *Watcher) Followers() []int32 {
	state := w.state()
	return slices.DeleteFunc(slices.Clone(state.ISR), func(id int32) bool { return id == state.Leader })
}
