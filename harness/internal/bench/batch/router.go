package batch

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
)

// routeAge is for acks=0, under which no broker says that it has stopped leading.
const routeAge = time.Second

// keepRouting follows the leaders, and gives up on the batches that find none in time.
func (w *writer) keepRouting(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.routeWanted:
			await.Sleep(ctx, driver.RetryBackoff) // This is every retry's back-off.
		case <-time.After(routeAge):
		}
		asking, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
		found, err := findRoute(asking, w.client, w.Topics)
		w.renewID(asking)
		cancel()
		w.expire()
		if err == nil {
			w.reroute(ctx, found)
		} else {
			w.askForRoute()
		}
	}
}

func (w *writer) askForRoute() { signal(w.routeWanted) }

// renewID takes a new producer id long before the epochs run out. A partition changes to it at its next restart.
func (w *writer) renewID(ctx context.Context) {
	w.mu.Lock()
	halfUsed := w.newest.epoch > math.MaxInt16/2
	w.mu.Unlock()
	if !halfUsed {
		return
	}
	if fresh, err := firstSequence(ctx, w.client); err == nil { // Otherwise the next round asks again.
		w.mu.Lock()
		defer w.mu.Unlock()
		w.newest = fresh
	}
}

func (w *writer) reroute(ctx context.Context, found route) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.route = found
	for i := range w.partitions {
		leader := found.leaderOf(w.Topics.NumberAt(w.partitions[i].topic, w.partitions[i].number))
		if w.partitions[i].leader = leader; leader == noLeader {
			w.askForRoute()
		} else if w.senders[leader] == nil {
			s := newSender(w, leader)
			w.senders[leader] = s
			w.background.Go(func() { s.run(ctx) })
		}
	}
	for _, s := range w.senders {
		s.wake()
	}
}

// expire leaves a partition alone while it has batches in flight, whose answers may still say what became of the others.
func (w *writer) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	doubtful := map[*partitionState]bool{}
	w.queue = slices.DeleteFunc(w.queue, func(p *pendingBatch) bool {
		// A batch that was sent behind one that is given up may be in the log too. Under a new epoch, it would be there twice.
		expired := p.partition.inFlight == 0 && (time.Since(p.opened) > w.DeliveryTimeout || p.tries > 0 && doubtful[p.partition])
		if expired {
			doubtful[p.partition] = doubtful[p.partition] || p.tries > 0
			w.giveUp(p, errors.Join(kgo.ErrRecordTimeout, p.failure))
		}
		return expired
	})
}
