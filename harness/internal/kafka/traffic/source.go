package traffic

import (
	"context"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"kafkalab/harness/latency"
)

const (
	// tick is the finest step of a schedule. At higher rates, a tick's records all count from its start.
	tick = 20 * time.Microsecond
	// shortestNap bounds the wake-ups at a high rate.
	shortestNap = 100 * time.Microsecond
	// longestNap is as long as an alarm may keep a cancelled run waiting.
	longestNap = 20 * time.Millisecond
	// grace lets a source that is a little behind send the last records of its schedule.
	grace = time.Second

	mostSpanRecords, mostSpanBytes = 256, 64 << 10
)

// Plan is one producer's part in a run.
type Plan struct {
	Clock    Clock
	Schedule *Schedule
	// Producer numbers the producers of one topic, one after another.
	Producer int
	Seed     int64
	Values   Values
	Keys     Keys
	// HeaderBytes is what a record's headers add to it.
	HeaderBytes int
	// FirstKey is added to the number of every key.
	FirstKey uint64
	// Rate is records a second; zero sends as fast as the window allows.
	// Phase, from 0 to 1, keeps the producers from sending all at once.
	Rate, Phase float64
	// Records is the most to send after the warm-up.
	Records int64
	// Window is the most records whose sends have not ended.
	Window int
	// Spend is asked before bytes are sent. False ends the source.
	Spend func(bytes int64) bool
}

// Source gives one producer its records. Next and AppendKey are for one goroutine.
type Source struct {
	receipts

	plan     Plan
	pace     pace
	spanSize int64
	// besideValue is the bytes of a record's key and headers.
	besideValue int64
	drawKey     func() uint64
	alarm       *alarm
	// values is the size of the pool, and firstValue where this producer begins in it.
	values, firstValue int64

	// sent includes the warm-up, and measured does not.
	sent, measured atomic.Int64
	// waited is the time since the warm-up that Next has spent on the schedule or a full window.
	waited atomic.Int64
}

// NewSource returns a source, which must be closed.
func NewSource(plan Plan) (*Source, error) {
	alarm, err := newAlarm()
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(uint64(plan.Seed), uint64(plan.Producer)))
	spanSize := min(mostSpanRecords, mostSpanBytes/plan.Values.size, plan.Window/4)
	if plan.Rate > 0 {
		spanSize = min(spanSize, int(plan.Rate*tick.Seconds()))
	}
	values := int64(plan.Values.count())
	s := &Source{
		receipts: newReceipts(plan.Clock), plan: plan, pace: pace{plan.Schedule, plan.Rate, plan.Phase},
		spanSize: int64(max(spanSize, 1)), besideValue: int64(plan.HeaderBytes + plan.Keys.LongestFrom(plan.FirstKey)),
		drawKey: plan.Keys.drawer(random), alarm: alarm,
		values: values, firstValue: random.Int64N(values),
	}
	if s.Varies() {
		s.varyingBytes = s.valueBytes
	}
	return s, nil
}

// Close follows the last Next.
func (s *Source) Close() { s.alarm.close() }

// Next waits until records are due and the window has room for them. It is false when no more will be.
//
// A record that must wait keeps the time at which it was due, so a stall counts against all that it
// holds up. Nothing is queued for them: a source that is behind has just a lower number.
func (s *Source) Next(ctx context.Context) (Span, bool) {
	first := s.sent.Load()
	if ctx.Err() != nil || s.measured.Load() >= s.plan.Records || !s.awaitRoom(ctx, first+s.spanSize) {
		return Span{}, false
	}
	span, ok := s.nextSpan(ctx, first)
	if !span.warmUp() {
		span.Count = int(min(int64(span.Count), s.plan.Records-s.measured.Load()))
	}
	if !ok || !s.plan.Spend(s.valueBytes(span)+int64(span.Count)*s.besideValue) {
		return Span{}, false
	}
	if !span.warmUp() {
		s.measured.Add(int64(span.Count))
	}
	s.sent.Add(int64(span.Count))
	return span, true
}

func (s *Source) nextSpan(ctx context.Context, first int64) (_ Span, ok bool) {
	schedule, now := s.plan.Schedule, s.plan.Clock.Now()
	span := Span{Stamp{uint64(s.plan.Producer)<<numberBits | uint64(first), now}, int(s.spanSize)}
	if s.plan.Rate == 0 {
		if now < schedule.Measured {
			span.ID |= warmUpBit
		}
		return span, now < schedule.End()
	}
	until := s.pace.dueBefore(schedule.End())
	if warmUps := s.pace.dueBefore(schedule.Measured); first < warmUps {
		span.ID, until = span.ID|warmUpBit, min(until, warmUps)
	}
	span.Due, span.Count = s.pace.dueAt(first), int(min(s.spanSize, until-first))
	return span, span.Count > 0 && now-grace < schedule.End() && s.awaitTime(ctx, now, span.Due)
}

func (s *Source) awaitTime(ctx context.Context, now, due time.Duration) bool {
	if now >= due {
		return true
	}
	defer s.noteWait(now)
	for ; now < due && ctx.Err() == nil; now = s.plan.Clock.Now() {
		s.alarm.sleep(min(max(due-now, shortestNap), longestNap))
	}
	return ctx.Err() == nil
}

// awaitRoom lets a full window empty by an eighth, so that the producer is not woken for every receipt.
func (s *Source) awaitRoom(ctx context.Context, sent int64) bool {
	window := int64(s.plan.Window)
	room := s.whenEnded(sent-window, min(sent-window+window/8, sent-s.spanSize))
	if room == nil {
		return true
	}
	defer s.noteWait(s.plan.Clock.Now())
	select {
	case <-room:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Source) noteWait(since time.Duration) {
	s.waited.Add(int64(max(s.plan.Clock.Now()-max(since, s.plan.Schedule.Measured), 0)))
}

// Keyed says whether records have keys.
func (s *Source) Keyed() bool { return s.drawKey != nil }

// KeyCount is how many different keys it draws from, or zero.
func (s *Source) KeyCount() uint64 { return s.plan.Keys.Count }

// AppendKey appends the next key of a source that is Keyed.
func (s *Source) AppendKey(key []byte) []byte { return appendKey(key, s.plan.FirstKey+s.drawKey()) }

// Sent is the tally so far.
func (s *Source) Sent() Sent {
	sent := s.tally()
	sent.Total, sent.Measured, sent.Waited = s.sent.Load(), s.measured.Load(), time.Duration(s.waited.Load())
	sent.Due = sent.Total
	if s.plan.Rate > 0 {
		warmUps := s.pace.dueBefore(s.plan.Schedule.Measured)
		limit := warmUps + min(s.plan.Records, math.MaxInt64-warmUps)
		sent.Due = max(sent.Total, min(s.pace.dueBefore(min(s.plan.Clock.Now(), s.plan.Schedule.End())), limit))
	}
	return sent
}

// Confirmed lists the acknowledged records, once every send has ended. It gives up, and is false, beyond most ranges.
func (s *Source) Confirmed(most int) (confirmed []Range, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	holes, ok := s.unconfirmed.ranges(most)
	var next int64
	for _, hole := range append(holes, Range{First: s.sent.Load()}) {
		if hole.First > next {
			confirmed = append(confirmed, Range{next, hole.First - next})
		}
		next = hole.First + hole.Count
	}
	return confirmed, ok && len(confirmed) <= most
}

// Overdue adds how long each record has waited that fell due and was not sent. It follows the last Next.
func (s *Source) Overdue(waits *latency.Histogram) {
	const steps = 10_000
	sent, now := s.Sent(), s.plan.Clock.Now()
	first := max(sent.Total, s.pace.dueBefore(s.plan.Schedule.Measured))
	for step := (sent.Due-first)/steps + 1; first < sent.Due; first += step {
		waits.RecordMany(now-s.pace.dueAt(first), int(min(step, sent.Due-first)))
	}
}
