package program

import (
	"context"

	"golang.org/x/sync/semaphore"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// A driver need not bound its queue: each open send counts with its bytes, and at least with its share of the records.
const (
	openBytes  = 64 << 20
	leastBytes = openBytes / driver.BufferedRecords
)

type producer struct {
	*remote
	room *semaphore.Weighted
	// input is nil unless the producer is a relay's.
	input *consumer
}

// NewProducer opens a producer.
func (l *Library) NewProducer(to driver.Connection, settings client.Producer) (driver.Producer, error) {
	return l.newProducer(to, request{Settings: l.producerSettings(settings, to)}, nil)
}

func (l *Library) newProducer(to driver.Connection, open request, input *consumer) (driver.Producer, error) {
	open.Role = driver.Producing
	r, err := l.open(to, open)
	if err != nil {
		return nil, err
	}
	return &producer{remote: r, room: semaphore.NewWeighted(openBytes), input: input}, nil
}

func (p *producer) Connect(ctx context.Context, topic string) error {
	ctx, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
	defer cancel()
	return p.call(ctx, request{Op: "connect", Topic: topic}).Error.err()
}

func (p *producer) Send(ctx context.Context, r driver.Record, done func(driver.Receipt)) {
	size := int64(min(max(len(r.Key)+len(r.Value), leastBytes), openBytes))
	if err := p.room.Acquire(ctx, size); err != nil {
		done(driver.Receipt{Partition: -1, Offset: -1, Err: err})
		return
	}
	sent := &record{Topic: r.Topic, Key: r.Key, Value: r.Value, Timestamp: max(r.Time.UnixMilli(), 0)}
	p.ask(ctx, request{Op: "send", Client: p.number, Record: sent}, func(a answer) {
		p.room.Release(size)
		receipt := a.Error.receipt()
		if a.Error == nil {
			receipt.Partition, receipt.Offset = *a.Partition, max(*a.Offset, -1)
		}
		done(receipt)
	})
}

func (p *producer) Begin() error {
	ctx, cancel := context.WithTimeout(context.Background(), driver.RequestTimeout)
	defer cancel()
	return p.call(ctx, request{Op: "begin"}).Error.err()
}

func (p *producer) End(ctx context.Context, commit bool) driver.Receipt {
	ctx, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
	defer cancel()
	end := request{Op: "end", Commit: &commit}
	if p.input != nil && commit {
		end.Consumer, end.Offsets = p.input.number, positionsOf(p.input.polled)
	}
	receipt := p.call(ctx, end).Error.receipt()
	receipt.Partition = 0
	return receipt
}

func (p *producer) Close() { p.release() }

func (p *producer) Kill() { p.kill() }

func (p *producer) Pause(ctx context.Context) error { return p.child.Pause(ctx) }

func (p *producer) Resume(ctx context.Context) error { return p.child.Resume(ctx) }
