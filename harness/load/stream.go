package load

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/payload"
	"kafkalab/harness/lab"
)

// Stream is records being sent in the background.
type Stream struct {
	t        *lab.T
	producer *Producer
	spec     Spec
	values   *payload.Maker
	txn      string

	// endless keeps it sending beyond its count, until Stop.
	endless      atomic.Bool
	begun, ended atomic.Int64
	progress     chan struct{}
	finished     chan struct{}

	mu     sync.Mutex
	ranges historyfile.Ranges
}

func (p *Producer) start(t *lab.T, spec Spec, endless bool) *Stream {
	s := &Stream{
		t: t, producer: p, spec: spec, values: payload.NewMaker(attempt.Env(t).Seed, spec.Size, payload.Kind(spec.Payload)), txn: p.txn,
		progress: make(chan struct{}, 1), finished: make(chan struct{}), ranges: historyfile.Ranges{Emit: t.Record},
	}
	s.endless.Store(endless)
	p.sender.Background.Go(s.run)
	return s
}

func (s *Stream) run() {
	defer close(s.finished)
	ctx, begin := s.t.Context(), s.t.Now()
	sent := 0
	for ; (sent < s.spec.Count || s.endless.Load()) && ctx.Err() == nil && !s.producer.killed.Load(); sent++ {
		if s.spec.Window > 0 && sent%s.spec.Window == 0 {
			s.awaitEnded(ctx, sent)
		}
		due := s.t.Now()
		if s.spec.Every > 0 {
			due = begin + time.Duration(sent)*s.spec.Every
			await.Sleep(ctx, due-s.t.Now())
		}
		s.send(ctx, sent, due)
		s.begun.Add(1)
	}
	s.awaitEnded(ctx, sent)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ranges.Flush()
}

func (s *Stream) awaitEnded(ctx context.Context, n int) {
	for s.ended.Load() < int64(n) && ctx.Err() == nil {
		select {
		case <-s.progress:
		case <-ctx.Done():
		}
	}
}

func (s *Stream) send(ctx context.Context, i int, due time.Duration) {
	topic := s.producer.topic
	id := topic.NextID()
	record := driver.Record{Topic: topic.Name()}
	if s.spec.Key != nil {
		record.Key = append([]byte{}, s.spec.Key(i)...) // An empty key must not become nil.
	}
	if s.spec.Age > 0 {
		record.Time = time.Now().Add(-s.spec.Age)
	}
	if !s.spec.Tombstones {
		record.Value = s.values.Value(id)
	}
	if err := attempt.Env(s.t).Spend(int64(len(record.Key) + len(record.Value))); err != nil {
		(*attempt.Attempt)(s.t).Break(err)
		return
	}
	e := history.Event{
		Type: history.SendStart, Actor: s.producer.sender.Name, Topic: topic.Label(),
		ID: id, Key: payload.Key(record.Key), Tombstone: s.spec.Tombstones, Txn: s.txn, Start: due,
	}
	if s.producer.process != nil && !s.spec.Ranges {
		s.t.Record(e)
	}
	s.producer.sender.Send(ctx, record, func(receipt driver.Receipt) {
		e.T, e.Type = s.t.Now(), history.Send
		s.record(e, receipt)
		s.producer.endIfFatal(s.t, receipt.Err)
		s.ended.Add(1)
		select {
		case s.progress <- struct{}{}:
		default:
		}
	})
}

func (s *Stream) record(e history.Event, receipt driver.Receipt) {
	e = receipt.Ends(e, s.producer.sender.Resolved)
	if receipt.Err == nil && s.spec.Histogram != "" {
		s.t.Observe(s.spec.Histogram, e.Took())
	}
	if !s.spec.Ranges {
		s.t.Record(e)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ranges.Add(e)
}

// Begun holds once that many records have been handed to the producer.
func (s *Stream) Begun(n int) lab.Condition { return sendsHave("begun", &s.begun, n) }

// Ended holds once that many sends have ended.
func (s *Stream) Ended(n int) lab.Condition { return sendsHave("ended", &s.ended, n) }

func sendsHave(done string, counter *atomic.Int64, n int) lab.Condition {
	return func(context.Context) error {
		if count := counter.Load(); count < int64(n) {
			return fmt.Errorf("%d of %d sends have %s", count, n, done)
		}
		return nil
	}
}

// MoreEnded holds once that many more sends have ended than have now.
func (s *Stream) MoreEnded(n int) lab.Condition { return s.Ended(int(s.ended.Load()) + n) }

// Stop ends the stream once it has sent its count, and waits for every send to
// end. It does not poll, because it may be waiting beside a measurement.
func (s *Stream) Stop() {
	s.endless.Store(false)
	a := (*attempt.Attempt)(s.t)
	patience := s.producer.sender.Resolved.DeliveryTimeout + s.spec.Every + driver.RequestTimeout
	for {
		before := s.ended.Load()
		select {
		case <-s.finished:
			a.AbortIfCancelled()
			return
		case <-s.t.Context().Done():
			a.AbortIfCancelled()
		case <-time.After(patience):
			if s.ended.Load() == before {
				a.Abort(attempt.Ending{Status: history.Expired, Reason: a.TimedOut(fmt.Sprintf("no send of %s ended for %v, which is beyond its delivery timeout", s.producer.sender.Name, patience))})
			}
		}
	}
}
