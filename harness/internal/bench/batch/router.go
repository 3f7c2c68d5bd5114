package batch

import (
	"context"
	"time"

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

func (w *writer) reroute(ctx context.Context, found route) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.route = found
	for i := range w.partitions {
		part := &w.partitions[i]
		leader := found.leaderOf(w.Topics.NumberAt(part.topic, part.number))
		part.leader = leader
		if leader == noLeader {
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
