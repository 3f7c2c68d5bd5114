package bench

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/traffic"
)

// unlistedMark stands in for a worker's ranges where there are more than mostRanges.
const unlistedMark = "ranges unlisted"

// mostRanges bounds a final report. Without failures or losses, a producer has one, and one for each subscription.
const mostRanges = 10_000

func (f *fleet) recordRanges() {
	events, listed := f.ranges()
	if !listed {
		events = []history.Event{{Type: history.Mark, Name: unlistedMark}}
	}
	for _, e := range events {
		f.t.Record(e)
	}
}

func (f *fleet) ranges() (events []history.Event, listed bool) {
	for i, source := range f.sources {
		topic, producer := i/f.Producers, i%f.Producers
		event := history.Event{Type: history.Confirmed, Topic: f.topics[topic].Labels[0], Name: fmt.Sprint("producer-", f.Part.FirstProducer+producer)}
		add := func(list []traffic.Range, fits bool) bool {
			for _, r := range list {
				event.ID, event.Count = r.First, r.Count
				events = append(events, event)
			}
			return fits
		}
		if !add(source.Confirmed(mostRanges - len(events))) {
			return nil, false
		}
		for nth := range f.activeSubscriptions() {
			event.Type, event.Group = history.Received, subscriptionName(nth)
			if !add(f.subscriptions[topic*f.Subscriptions+nth].Read(producer, mostRanges-len(events))) {
				return nil, false
			}
		}
	}
	return events, true
}

func subscriptionName(nth int) string { return fmt.Sprint("subscription-", nth+1) }

// stream is one producer's records as they were acknowledged or, with a subscription, read.
type stream struct{ topic, producer, subscription string }

// streamRanges has the ranges of many workers as one history.
type streamRanges map[stream][]traffic.Range

// covered counts each number once.
func covered(ranges []traffic.Range) (count int64) {
	var next int64
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b traffic.Range) int { return cmp.Compare(a.First, b.First) }) {
		count += max(r.First+r.Count-max(r.First, next), 0)
		next = max(next, r.First+r.Count)
	}
	return count
}

// acked counts a record once, even if two workers claim it.
func (s streamRanges) acked() (count int64) {
	for at, ranges := range s {
		if at.subscription == "" {
			count += covered(ranges)
		}
	}
	return count
}

// lost is, for each topic, the most acknowledged records that one subscription lacks.
func (s streamRanges) lost(subscriptions int) (count int64) {
	lacking := map[string][]int64{}
	for at, acked := range s {
		if at.subscription != "" {
			continue
		}
		if lacking[at.topic] == nil {
			lacking[at.topic] = make([]int64, subscriptions)
		}
		for nth := range subscriptions {
			read := s[stream{at.topic, at.producer, subscriptionName(nth)}]
			lacking[at.topic][nth] += covered(slices.Concat(acked, read)) - covered(read)
		}
	}
	for _, bySubscription := range lacking {
		count += slices.Max(append(bySubscription, 0))
	}
	return count
}
