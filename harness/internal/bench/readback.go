package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
)

const (
	// askInterval is for a condition that asks the brokers, at a cost to what is measured.
	askInterval = 200 * time.Millisecond
	// inTransit is how long the logs must stand still before a record that not every replica confirmed counts as lost.
	inTransit = 5 * time.Second
)

// read waits until the consumers have read all that there is. If what they lack proves no loss, it says why.
func (tr *trial) read() (unproven error) {
	tr.t.Step("read to the end")
	late := !tr.readers.started()
	if late && tr.Client == driver.Java && len(tr.readers.clients) == 0 {
		tr.connectReaders() // A JVM's start is no part of a drain. The other libraries would begin to fetch.
	}
	began, before := tr.usageAt(tr.clock.Now()), tr.totals()
	if late {
		tr.startReaders()
	}
	readBack, unmet := tr.readBack(), errors.New("they are still reading")
	var lastRead, askedAt time.Duration
	done := tr.until(attempt.Env(tr.t).Patience(), func(sum totals) int64 { return int64(sum.Last) + tr.topicsAtLogEnd() }, func(now time.Duration, sum totals) bool {
		reading := sum.Last != lastRead && tr.backlog(sum) > 0
		lastRead = sum.Last
		if !reading && now >= askedAt+askInterval {
			ctx, cancel := context.WithTimeout(tr.t.Context(), driver.RequestTimeout)
			defer cancel()
			unmet, askedAt = readBack(ctx), now
		}
		return unmet == nil
	})
	if !done {
		return fmt.Errorf("the consumers stopped short of the end: %w", unmet)
	}
	if sum, f := tr.totals(), &tr.figures; late {
		f.drained, f.drainSeconds = float64(sum.Distinct-before.Distinct), (sum.Last - began.at).Seconds()
		f.drainCPUSeconds, _, _ = tr.usageAt(tr.clock.Now()).since(began)
		if f.cpuSeconds == 0 {
			f.drainCPUSeconds = 0 // The target runs in this process, so the time is not the clients' alone.
		}
	}
	if tr.missing() > 0 {
		return tr.untrimmed()
	}
	return nil
}

func (f *fleet) missing() int64 { return f.worst(subscription.Missing) }

// untrimmed fails if retention may have taken the missing records.
func (f *fleet) untrimmed() error {
	starts, err := attempt.Env(f.t).Admin.Starts(f.t.Context(), f.topics.names()...)
	for _, partitions := range starts {
		for partition, start := range partitions {
			if start > 0 && f.owns(partition) {
				return fmt.Errorf("retention deleted records, and %d were never read; keep them longer with --topic-set retention.ms and retention.bytes", f.missing())
			}
		}
	}
	return err
}

// readBack returns a condition that holds once whatever the consumers have not read is not in the logs.
func (f *fleet) readBack() func(context.Context) error {
	var lastEnds int64 = -1
	var since time.Duration
	return func(ctx context.Context) error {
		ends, err := f.readToHighWatermarks(ctx)
		if err != nil || f.missing() == 0 {
			return err
		}
		if f.Producer.Acks == client.AcksAll {
			return f.readToLogEnds(ctx)
		}
		if ends != lastEnds {
			lastEnds, since = ends, f.clock.Now()
		}
		if f.clock.Now()-since < inTransit {
			return errors.New("records may still be on their way to the replicas")
		}
		return f.readToLogEnds(ctx)
	}
}

// readToHighWatermarks also returns their sum.
func (f *fleet) readToHighWatermarks(ctx context.Context) (sum int64, _ error) {
	ends, err := attempt.Env(f.t).Admin.ListedHighWatermarks(ctx, f.topics.names()...)
	if err != nil {
		return 0, err
	}
	for _, s := range f.subscriptions {
		for _, number := range f.numbers(s) {
			topic, partition := s.topics.Index(number)
			end, listed := ends[s.topics.Names[topic]][partition]
			if at := s.Position(number); !listed || at < end {
				return 0, fmt.Errorf("partition %d of %s is read up to %d of %d", partition, s.labels[topic], at, end)
			}
			sum += end
		}
	}
	return sum, nil
}

// readToLogEnds comes before any record is called lost: a slow follower keeps records above the high watermark, and a target may list a wrong one.
func (f *fleet) readToLogEnds(ctx context.Context) error {
	for i := range f.subscriptions {
		s := &f.subscriptions[i]
		if s.Missing() == 0 {
			continue
		}
		// With many topics this outlasts one context, so the next call goes on from here.
		for ; s.atLogEnd < len(s.topics.Names); s.atLogEnd++ {
			if err := f.readToLogEndsOf(ctx, s, s.atLogEnd); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fleet) topicsAtLogEnd() (sum int64) {
	for _, s := range f.subscriptions {
		sum += int64(s.atLogEnd)
	}
	return sum
}

func (f *fleet) readToLogEndsOf(ctx context.Context, s *subscription, topic int) error {
	cluster := attempt.Env(f.t).Admin
	partitions, err := cluster.Partitions(ctx, s.topics.Names[topic])
	for _, p := range partitions {
		if !f.owns(p.Number) {
			continue
		}
		switch end, err := cluster.End(ctx, p); {
		case err != nil:
			return err
		case s.Position(s.topics.NumberAt(topic, p.Number)) < end:
			return fmt.Errorf("partition %d of %s has records that are not replicated", p.Number, s.labels[topic])
		}
	}
	return err
}
