package traffic

import (
	"context"

	"kafkalab/harness/internal/kafka/driver"
)

// Sender is a library's producer.
type Sender interface {
	Begin() error
	// Hand gives the library some records. In a transaction, their own receipts decide nothing.
	Hand(Span)
	// Commit waits for the records, and aborts if it must.
	Commit() driver.Receipt
}

// SendAll gives a producer every record: in transactions of some size or, with zero, in none.
func (s *Source) SendAll(ctx context.Context, transaction int, producer Sender) {
	if transaction > 0 {
		s.inTransactions(ctx, transaction, producer)
		return
	}
	for span, ok := s.Next(ctx); ok; span, ok = s.Next(ctx) {
		producer.Hand(span)
	}
}

// inTransactions sends all records, so many in each transaction. A record is acknowledged when its transaction is, as only then can it be read.
// The source's window must have room for a transaction and a span.
func (s *Source) inTransactions(ctx context.Context, size int, producer Sender) {
	var open []Span
	records := 0
	commit := func() {
		defer s.noteWait(s.plan.Clock.Now())
		if receipt := producer.Commit(); receipt.Err == nil {
			s.Acked(open...)
		} else {
			s.Failed(receipt, true, open...)
		}
		open, records = open[:0], 0
	}
	for span, ok := s.Next(ctx); ok; span, ok = s.Next(ctx) {
		for span.Count > 0 {
			if records == 0 {
				// A producer that cannot begin has failed for good. The run still gets its counts.
				if err := producer.Begin(); err != nil {
					s.Failed(driver.Receipt{Err: err, Refused: true}, false, span)
					return
				}
			}
			part := Span{span.Stamp, min(span.Count, size-records)}
			producer.Hand(part)
			open, records, span = append(open, part), records+part.Count, Span{span.At(part.Count), span.Count - part.Count}
			if records == size {
				commit()
			}
		}
	}
	if records > 0 {
		commit()
	}
}
