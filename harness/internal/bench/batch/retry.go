package batch

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// sendAgain goes by the first failure: those behind it follow from that one.
func (w *writer) sendAgain(part *partitionState) {
	first, failure, before := part.failed[0], part.failed[0].failure, part.sequence
	w.queue, part.failed = slices.Insert(w.queue, 0, part.failed...), nil
	switch {
	case hasLostTrack(failure):
		w.restart(part)
	case errors.Is(failure, kerr.InvalidProducerEpoch) && part.sequence.epoch < w.newest.epoch:
		part.sequence, before = w.newest, w.newest // Apache Kafka keeps an epoch for each partition, but kfake one for the producer.
	case driver.IsRefusal(failure):
		w.queue = slices.Delete(w.queue, 0, 1)
		w.giveUp(first, failure)
	}
	if part.sequence != before {
		w.giveUpWritten(part, failure)
	}
	part.leader = noLeader
	w.askForRoute()
}

// giveUpWritten follows a new epoch, under which a broker would not know a batch that it already has.
func (w *writer) giveUpWritten(part *partitionState, cause error) {
	w.queue = slices.DeleteFunc(w.queue, func(p *pendingBatch) bool {
		switch {
		case p.partition != part || !p.mayBeWritten:
			return false
		case p.failure == nil:
			w.source.Acked(p.spans...)
		default:
			w.source.Failed(driver.Receipt{Err: cause, Inherited: true}, true, p.spans...)
		}
		w.recycle(p)
		return true
	})
}

// hasLostTrack is true when a leader lacks the batches before this one, as after a truncation.
func hasLostTrack(err error) bool {
	return errors.Is(err, kerr.OutOfOrderSequenceNumber) || errors.Is(err, kerr.UnknownProducerID)
}

func (w *writer) giveUp(p *pendingBatch, err error) {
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

// restart begins a new epoch, which a producer without transactions may do by itself (KIP-360).
func (w *writer) restart(part *partitionState) {
	if part.sequence == unsequenced {
		return
	}
	if part.sequence.producerID == w.newest.producerID {
		w.newest.epoch = max(w.newest.epoch, part.sequence.epoch+1)
	}
	part.sequence, part.mayPipeline = w.newest, false
}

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
