package batch

import (
	"context"
	"errors"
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
		case <-w.lost:
			await.Sleep(ctx, driver.RetryBackoff) // This is every retry's back-off.
		case <-time.After(routeAge):
		}
		asking, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
		found, err := findRoute(asking, w.client, w.Topic)
		cancel()
		w.expire()
		if err == nil {
			w.reroute(ctx, found)
		} else {
			w.askForRoute()
		}
	}
}

func (w *writer) askForRoute() {
	select {
	case w.lost <- struct{}{}:
	default:
	}
}

func (w *writer) reroute(ctx context.Context, found route) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.topicID = found.topicID
	for i := range w.partitions {
		leader := found.leaderOf(w.partitions[i].number)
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

func (w *writer) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.DeleteFunc(w.queue, func(p *parcel) bool {
		expired := time.Since(p.opened) > w.DeliveryTimeout
		if expired {
			w.giveUp(p, errors.Join(kgo.ErrRecordTimeout, p.failure))
		}
		return expired
	})
}
