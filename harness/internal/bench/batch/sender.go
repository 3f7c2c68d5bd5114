package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

var errUnanswered = errors.New("the broker's answer leaves a partition out")

// maxInFlight is the requests that a broker gets before it has answered the first. It remembers five batches of each partition, to know a retry.
// Under acks=0 a request is over once it is written.
func (w *writer) maxInFlight() int {
	if w.Acks == client.AcksNone {
		return 1
	}
	return 5
}

// sender sends one broker its partitions' batches.
type sender struct {
	*writer
	broker int32
	woken  chan struct{}
	// idle means that it has no linger to wait for. The writer's mutex guards it.
	idle    bool
	work    *traffic.Stopwatch
	scratch scratch
}

// request is one of those that a sender uses in turn.
type request struct {
	directRequest
	answers map[place]error
}

type place struct {
	topic     int
	partition int32
}

func newSender(w *writer, broker int32) *sender {
	return &sender{writer: w, broker: broker, woken: make(chan struct{}, 1), work: w.source.NewStopwatch()}
}

func (s *sender) newRequest() *request {
	produce := kmsg.NewPtrProduceRequest()
	produce.Acks = map[client.Acks]int16{client.AcksLeader: 1, client.AcksAll: -1}[s.Acks]
	produce.TimeoutMillis = int32(driver.ProduceTimeout(s.Producer).Milliseconds())
	return &request{directRequest: directRequest{ProduceRequest: produce, work: s.work, encoded: make(chan struct{}, 1)}, answers: map[place]error{}}
}

func (s *sender) wake() {
	s.idle = false
	signal(s.woken)
}

// run gives each request a goroutine, as franz-go answers only by returning. They reach the connection, and are settled, in their order.
func (s *sender) run(ctx context.Context) {
	free, settled := make(chan *request, s.maxInFlight()), make(chan struct{})
	for range cap(free) {
		free <- s.newRequest()
	}
	close(settled)
	defer func() { <-settled }()
	for lingered := time.NewTimer(0); ctx.Err() == nil; {
		r := <-free
		for wait := s.fill(r); len(r.batches) == 0; wait = s.fill(r) {
			lingered.Reset(wait)
			select {
			case <-s.woken:
			case <-lingered.C:
			case <-ctx.Done():
				return
			}
		}
		s.compressNew(r)
		if len(r.encoded) > 0 {
			<-r.encoded // It is from the last use.
		}
		earlier, own := settled, make(chan struct{})
		go func() {
			s.send(ctx, r)
			<-earlier
			s.settle(r)
			free <- r
			close(own)
		}()
		select {
		case <-r.encoded:
		case <-own:
		}
		settled = own
	}
}

// fill takes the oldest batch of each of the broker's partitions, once any is full or has
// lingered. Until then, it returns how long to wait.
func (s *sender) fill(r *request) (wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.batches, s.idle, wait = r.batches[:0], true, time.Hour
	now := time.Now()
	for _, p := range s.queue {
		if s.mayTake(p.partition) {
			s.idle, wait = false, min(wait, s.Linger-now.Sub(p.opened))
			if p != p.partition.open {
				wait = 0
			}
		}
	}
	if wait > 0 {
		return wait
	}
	const requestFraming, partitionFraming = 256, 16
	size := requestFraming
	r.route = s.route
	s.requests++
	s.queue = slices.DeleteFunc(s.queue, func(p *pendingBatch) bool {
		part := p.partition
		if part.lastRequest == s.requests || !s.mayTake(part) {
			return false
		}
		takes := p.size + 2*partitionFraming + len(r.route.topics[part.topic].name) // At most, as if its topic had no other.
		part.lastRequest = s.requests
		if len(r.batches) > 0 && size+takes > s.RequestBytes {
			return false
		}
		if p == part.open {
			part.open = nil
		}
		p.sequence = part.sequence.after(part.inFlightRecords)
		part.inFlight, part.inFlightRecords, part.inFlightTo = part.inFlight+1, part.inFlightRecords+p.records, s.broker
		r.batches, size = append(r.batches, p), size+takes
		return true
	})
	slices.SortStableFunc(r.batches, func(a, b *pendingBatch) int { return a.partition.topic - b.partition.topic })
	return 0
}

func (s *sender) mayTake(part *partitionState) bool {
	return part.leader == s.broker && (part.inFlight == 0 || part.mayPipeline && part.inFlightTo == s.broker)
}

func (s *sender) compressNew(r *request) {
	defer s.work.Stop(s.work.Start())
	for _, p := range r.batches {
		if p.tries++; p.tries == 1 && s.compressor != nil {
			p.compress(s.compressor, &s.scratch)
		}
	}
}

func (s *sender) send(ctx context.Context, r *request) {
	var produce kmsg.Request = &r.directRequest
	awaited := s.Acks != client.AcksNone
	if !awaited {
		produce, s.scratch.plain = r.copied(s.scratch.plain)
	}
	response, err := s.client.Broker(int(s.broker)).Request(ctx, produce)
	clear(r.answers)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		err = fmt.Errorf("the broker hung up, as one does on a request that is too large for it; if it is running, lower --request-size and --batch-size: %w", cause(err))
	}
	if err == nil && awaited {
		err = errUnanswered
		for _, answered := range response.(*kmsg.ProduceResponse).Topics {
			topic, asked := r.route.index[topicRef{answered.Topic, answered.TopicID}]
			if !asked {
				continue
			}
			for _, p := range answered.Partitions {
				r.answers[place{topic, p.Partition}] = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	for _, p := range r.batches {
		var answered bool
		if p.failure, answered = r.answers[place{p.partition.topic, p.partition.number}]; !answered {
			p.failure = err
		}
		if errors.Is(p.failure, kerr.DuplicateSequenceNumber) {
			p.failure = nil
		}
	}
}

// cause is an error without the addresses that would make each connection's differ.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// settle acknowledges the batches of a request that has ended, and has those that failed sent again.
func (s *sender) settle(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range r.batches {
		part := p.partition
		part.inFlight, part.inFlightRecords = part.inFlight-1, part.inFlightRecords-p.records
		// A success behind a failure is sent again with it, and the broker then knows both. Without sequences it would not.
		if p.failure == nil && (part.failed == nil || part.sequence == unsequenced) {
			part.sequence, part.mayPipeline = part.sequence.after(p.records), part.failed == nil
			s.source.Acked(p.spans...)
			s.recycle(p)
		} else {
			part.failed, part.mayPipeline = append(part.failed, p), false
			p.mayBeWritten = p.mayBeWritten || !hasLostTrack(p.failure) && !errors.Is(p.failure, kerr.InvalidProducerEpoch)
		}
		if part.inFlight == 0 && part.failed != nil {
			s.sendAgain(part)
		}
		if next := s.senders[part.leader]; next != nil {
			next.wake()
		}
	}
}
