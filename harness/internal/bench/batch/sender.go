package batch

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// requestBytes ends a request, after the batch that passes it.
const requestBytes = 4 << 20

var errUnanswered = errors.New("the broker's answer leaves a partition out")

// sender has one request in flight to one broker, which would serve no second one of that connection meanwhile.
type sender struct {
	*writer
	broker int32
	woken  chan struct{}
	// idle means that it has no linger to wait for. The writer's mutex guards it.
	idle bool

	directRequest
	answers map[int32]error
	scratch scratch
}

func newSender(w *writer, broker int32) *sender {
	request := kmsg.NewPtrProduceRequest()
	request.Acks = map[client.Acks]int16{client.AcksLeader: 1, client.AcksAll: -1}[w.Acks]
	request.TimeoutMillis = int32(driver.ProduceTimeout(w.Producer).Milliseconds())
	request.Topics = []kmsg.ProduceRequestTopic{{Topic: w.Topic}}
	return &sender{
		writer: w, broker: broker, woken: make(chan struct{}, 1), answers: map[int32]error{},
		directRequest: directRequest{ProduceRequest: request, work: w.source.NewStopwatch()},
	}
}

func (s *sender) wake() {
	s.idle = false
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (s *sender) run(ctx context.Context) {
	lingered := time.NewTimer(0)
	for ctx.Err() == nil {
		wait := s.board()
		if len(s.flight) > 0 {
			s.send(ctx)
			s.land()
			continue
		}
		lingered.Reset(wait)
		select {
		case <-s.woken:
		case <-lingered.C:
		case <-ctx.Done():
		}
	}
}

// board takes the oldest batch of each of the broker's partitions, once any is full or has
// lingered. Until then, it returns how long to wait.
func (s *sender) board() (wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flight, s.idle, wait = s.flight[:0], true, time.Hour
	mine, now := func(p *parcel) bool { return p.partition.leader == s.broker && !p.partition.inFlight }, time.Now()
	for _, p := range s.queue {
		if mine(p) {
			if s.idle, wait = false, min(wait, s.Linger-now.Sub(p.opened)); p != p.partition.open {
				wait = 0
			}
		}
	}
	if wait > 0 {
		return wait
	}
	size := 0
	s.Topics[0].TopicID = s.topicID
	s.queue = slices.DeleteFunc(s.queue, func(p *parcel) bool {
		if size >= requestBytes || !mine(p) {
			return false
		}
		if p.partition.inFlight = true; p == p.partition.open {
			p.partition.open = nil
		}
		s.flight, size = append(s.flight, p), size+p.size
		return true
	})
	return 0
}

// send needs no lock: a partition's sequence changes only while it is not in flight, or here.
func (s *sender) send(ctx context.Context) {
	started := s.work.Start()
	for _, p := range s.flight {
		if p.tries++; p.tries == 1 && s.compressor != nil {
			p.compress(s.compressor, &s.scratch)
		}
	}
	s.work.Stop(started)
	var request kmsg.Request = &s.directRequest
	awaited := s.Writing.Acks != client.AcksNone
	if !awaited {
		request, s.scratch.plain = s.copied(s.scratch.plain)
	}
	response, err := s.client.Broker(int(s.broker)).Request(ctx, request)
	clear(s.answers)
	if err == nil && awaited {
		err = errUnanswered
		for _, answered := range response.(*kmsg.ProduceResponse).Topics {
			for _, p := range answered.Partitions {
				s.answers[p.Partition] = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	for _, p := range s.flight {
		var answered bool
		if p.failure, answered = s.answers[p.partition.number]; !answered {
			p.failure = err
		}
		if p.failure == nil || errors.Is(p.failure, kerr.DuplicateSequenceNumber) {
			p.failure = nil
			s.source.Acked(p.spans...)
		}
	}
}

func (s *sender) land() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.flight {
		l := p.partition
		l.inFlight = false
		switch {
		case p.failure == nil:
			l.advance(p.records)
			s.recycle(p)
		case hasLostTrack(p.failure):
			s.restart(l)
			s.retry(p)
		case errors.Is(p.failure, kerr.InvalidProducerEpoch) && l.sequence.epoch < s.epoch:
			// Apache Kafka keeps an epoch for each partition, but kfake one for the producer.
			l.sequence.epoch, l.sequence.next = s.epoch, 0
			s.retry(p)
		case driver.IsRefusal(p.failure):
			s.giveUp(p, p.failure)
		default:
			s.retry(p)
		}
		if other := s.senders[l.leader]; other != nil && other != s {
			other.wake()
		}
	}
}

// hasLostTrack is true when a leader lacks the batches before this one, as after a truncation.
func hasLostTrack(err error) bool {
	return errors.Is(err, kerr.OutOfOrderSequenceNumber) || errors.Is(err, kerr.UnknownProducerID)
}

func (w *writer) retry(p *parcel) {
	w.queue, p.partition.leader = slices.Insert(w.queue, 0, p), noLeader
	w.askForRoute()
}

func (w *writer) giveUp(p *parcel, err error) {
	receipt := franz.ReceiptOf(err)
	if p.tries > 0 && receipt.Status(p.tries > 1) != history.Rejected {
		w.restart(p.partition) // The broker may or may not have counted it.
	}
	if p == p.partition.open {
		p.partition.open = nil
	}
	w.source.Failed(receipt, p.tries > 1, p.spans...)
	w.recycle(p)
}

// recycle drops buffers that a hot partition has grown, or each of many cold ones would in time hold such.
func (w *writer) recycle(p *parcel) {
	const spareBytes, spanBytes = 16 << 20, 24
	if cap(p.packed)+cap(p.keys)+spanBytes*cap(p.spans) <= max(4*p.size, spareBytes/len(w.partitions)) {
		w.spare = append(w.spare, p)
	}
}

func (l *partitionState) advance(records int) {
	if l.sequence != unsequenced {
		l.sequence.next = (l.sequence.next + int32(records)) & math.MaxInt32
	}
}

// restart begins a new epoch, which a producer without transactions may do by itself (KIP-360).
func (w *writer) restart(l *partitionState) {
	if l.sequence != unsequenced {
		w.epoch = max(w.epoch, l.sequence.epoch) + 1
		l.sequence.epoch, l.sequence.next = w.epoch, 0
	}
}
