package traffic

import (
	"sync"
	"time"

	"kafkalab/harness/latency"
)

// Received is what a subscription has read. All of it includes the warm-up.
type Received struct {
	// Distinct counts each record once.
	Distinct, Duplicated int64
	// Reordered stand in their partition behind a later record of the same producer.
	Reordered int64
	// Corrupt were never sent: their checksum, size or stamp is wrong.
	Corrupt int64
	// Last is when the last record was read.
	Last time.Duration
}

// Sink checks one subscription to some Topics, and takes their numbers for partitions.
// Its consumers share it: each brackets the records of a fetch with Begin and End.
type Sink struct {
	clock Clock
	// sources are the topic's producers, in the order of their numbers.
	sources []*Source
	// size is every value's, or zero if they vary.
	size int

	// Group is what its consumers do as members, if they are.
	Group Group

	mu        sync.Mutex
	received  Received
	latencies *latency.Histogram
	// seen has each producer's records, and newest the highest number of each on each partition.
	seen   []numbers
	newest [][]int64
	// next is the offset to read next, on each partition.
	next []int64

	// open is the records seen since the last that did not follow its predecessor.
	open          Span
	openPartition int32
	now           time.Duration
}

// NewSink returns the sink for a topic that the sources write to.
func NewSink(clock Clock, sources []*Source, partitions int) *Sink {
	s := &Sink{
		clock: clock, sources: sources, size: sources[0].ValueSize(), latencies: latency.New(),
		seen: make([]numbers, len(sources)), next: make([]int64, partitions),
	}
	if sources[0].Varies() {
		s.size = 0
	}
	for range sources {
		s.newest = append(s.newest, make([]int64, partitions))
	}
	return s
}

// Begin starts on records that have just arrived.
func (s *Sink) Begin() {
	now := s.clock.Now()
	s.mu.Lock()
	s.now = now
}

// See checks one record's value, and keeps no part of it.
func (s *Sink) See(partition int32, value []byte) {
	if len(value) < StampSize || len(value) != s.size && !s.fits(StampOf(value), len(value)) {
		s.received.Corrupt++
		return
	}
	s.follow(partition, StampOf(value))
}

func (s *Sink) follow(partition int32, stamp Stamp) {
	if partition != s.openPartition || !s.open.Precedes(stamp) {
		s.settle()
		s.open, s.openPartition = Span{Stamp: stamp}, partition
	}
	s.open.Count++
}

// SeeAlike is See for records of one size whose stamps another process has read.
func (s *Sink) SeeAlike(partition int32, records Span, size int) {
	for i := range records.Count {
		if size != s.size && !s.fits(records.At(i), size) || size < StampSize {
			s.received.Corrupt++
		} else {
			s.follow(partition, records.At(i))
		}
	}
}

// fits says whether one of the values that vary is as long as its stamp says.
func (s *Sink) fits(stamp Stamp, size int) bool {
	producer := stamp.producer() - s.sources[0].plan.Producer
	return s.size == 0 && producer >= 0 && producer < len(s.sources) && s.sources[producer].SizeOf(stamp) == size
}

// HasRead says whether an offset has been read. After a rebalance, a member begins at the last commit, and that makes no record a duplicate.
func (s *Sink) HasRead(partition int32, offset int64) bool { return offset < s.next[partition] }

// Next is Position for a caller between Begin and End, which holds the lock.
func (s *Sink) Next(partition int32) int64 { return s.next[partition] }

// SeeCorrupt counts records that could not be decoded.
func (s *Sink) SeeCorrupt(records int) { s.received.Corrupt += int64(records) }

// Reached says that a partition has been read up to, but without, an offset.
func (s *Sink) Reached(partition int32, offset int64) {
	s.next[partition], s.received.Last = offset, s.now
}

// End follows the last record that Begin was called for.
func (s *Sink) End() {
	s.settle()
	s.mu.Unlock()
}

func (s *Sink) settle() {
	span := s.open
	if span.Count == 0 {
		return
	}
	s.open = Span{}
	producer, first := span.producer()-s.sources[0].plan.Producer, span.number()
	last := first + int64(span.Count) - 1
	if producer < 0 || producer >= len(s.sources) || last >= s.sources[producer].sent.Load() {
		s.received.Corrupt += int64(span.Count)
		return
	}
	fresh, newest := s.seen[producer].add(first, span.Count), &s.newest[producer][s.openPartition]
	s.received.Distinct += int64(fresh)
	s.received.Duplicated += int64(span.Count - fresh)
	if last < *newest {
		s.received.Reordered += int64(fresh)
	}
	*newest = max(*newest, last)
	if !span.warmUp() {
		s.latencies.RecordMany(s.now-span.Due, fresh)
	}
}

// Received is the tally so far.
func (s *Sink) Received() Received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.received
}

// Position is the offset to read next.
func (s *Sink) Position(partition int32) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.next[partition]
}

// Missing is how many acknowledged records have not been read. It needs every send to have ended.
func (s *Sink) Missing() (missing int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, source := range s.sources {
		source.mu.Lock()
		missing += source.sent.Load() - s.seen[i].size - source.unconfirmed.without(&s.seen[i])
		source.mu.Unlock()
	}
	return missing
}

// Read lists the records that have been read of the i-th source. It gives up, and is false, beyond most ranges.
func (s *Sink) Read(i, most int) ([]Range, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen[i].ranges(most)
}

// SwapLatencies takes the end-to-end latencies so far, and leaves an empty histogram for the next.
func (s *Sink) SwapLatencies(empty *latency.Histogram) (full *latency.Histogram) {
	s.mu.Lock()
	defer s.mu.Unlock()
	full, s.latencies = s.latencies, empty
	return full
}
