package traffic

import (
	"maps"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/latency"
)

// mostErrors bounds the different errors that a producer keeps.
const mostErrors = 8

// Sent is what became of a producer's records. All but Measured and Acked include the warm-up.
type Sent struct {
	// Due is how many have fallen due, Total how many were handed to the engine, and Ended how many have a receipt.
	Due, Total, Ended        int64
	Measured                 int64
	Acked, Rejected, Unknown int64
	// AckedBytes is the values of Acked, if their sizes vary.
	AckedBytes int64
	// LastAck is when the last record was acknowledged.
	LastAck time.Duration
	// Waited is how long the producer had nothing to do, and Throttled how long brokers told it to wait.
	Waited, Throttled time.Duration
	// Worked is the most that any Stopwatch shows.
	Worked time.Duration
}

// receipts counts how sends end. It is safe for concurrent use.
type receipts struct {
	clock Clock
	// varyingBytes is nil while all values have one size.
	varyingBytes func(Span) int64

	mu        sync.Mutex
	counts    Sent
	latencies *latency.Histogram
	// unconfirmed is the records that may be missing from the log without being lost.
	unconfirmed numbers
	errors      map[string]int64
	// room is signalled once wakeAt sends have ended, unless that is zero.
	room   chan struct{}
	wakeAt int64
}

func newReceipts(clock Clock) receipts {
	return receipts{clock: clock, latencies: latency.New(), errors: map[string]int64{}, room: make(chan struct{}, 1)}
}

// Acked ends sends that the broker has just confirmed.
func (r *receipts) Acked(spans ...Span) {
	now := r.clock.Now()
	r.mu.Lock()
	for _, span := range spans {
		r.counts.Ended += int64(span.Count)
		if !span.warmUp() {
			r.counts.Acked += int64(span.Count)
			r.latencies.RecordMany(now-span.Due, span.Count)
			if r.varyingBytes != nil {
				r.counts.AckedBytes += r.varyingBytes(span)
			}
		}
	}
	r.counts.LastAck = now
	r.wake()
	r.mu.Unlock()
}

// Failed ends sends with an error. They have no latency, and never count as throughput.
func (r *receipts) Failed(receipt driver.Receipt, mayHaveRetried bool, spans ...Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var count int64
	for _, span := range spans {
		count += int64(span.Count)
		r.unconfirmed.add(span.number(), span.Count)
	}
	r.counts.Ended += count
	if receipt.Status(mayHaveRetried) == history.Rejected {
		r.counts.Rejected += count
	} else {
		r.counts.Unknown += count
	}
	if text := receipt.Err.Error(); len(r.errors) < mostErrors || r.errors[text] > 0 {
		r.errors[text] += count
	}
	r.wake()
}

// Throttled notes that a broker asked for a pause.
func (r *receipts) Throttled(d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts.Throttled += d
}

func (r *receipts) wake() {
	if r.wakeAt > 0 && r.counts.Ended >= r.wakeAt {
		r.wakeAt = 0
		r.room <- struct{}{}
	}
}

// whenEnded is nil if enough sends have ended. Otherwise it is signalled once plenty have.
func (r *receipts) whenEnded(enough, plenty int64) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts.Ended >= enough {
		return nil
	}
	r.wakeAt = plenty
	return r.room
}

func (r *receipts) tally() Sent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Errors has the number of records that ended with each error.
func (r *receipts) Errors() map[string]int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.errors)
}

// SwapLatencies takes the latencies so far, and leaves an empty histogram for the next.
func (r *receipts) SwapLatencies(empty *latency.Histogram) (full *latency.Histogram) {
	r.mu.Lock()
	defer r.mu.Unlock()
	full, r.latencies = r.latencies, empty
	return full
}
