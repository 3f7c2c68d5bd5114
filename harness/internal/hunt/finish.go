package hunt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/hunt/judge"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// stuck records a finding, and lets the round go on: the log may show more.
func (r *round) stuck(blame check.Party, what string) {
	r.t.Record(history.Event{Type: history.Stuck, Name: string(blame), Text: what})
}

// getsOn waits for something that the clients must do once everything has healed.
func (r *round) getsOn(holds lab.Condition) bool { return r.awaits(holds, r.impatient) }

func (r *round) awaits(holds lab.Condition, impatient bool) bool {
	const briefly = 15 * time.Second
	patience := r.env.Patience()
	if impatient {
		patience = briefly
	}
	err := await.Until(r.t.Context(), patience, holds)
	if (*attempt.Attempt)(r.t).AbortIfCancelled(); err == nil {
		return true
	}
	what := fmt.Sprintf("%v after everything had healed, %v", patience, err)
	if impatient {
		(*attempt.Attempt)(r.t).Abort(attempt.Ending{Status: history.Unreached, Reason: what + "; with --keep-going stuck, the lab waits no longer"})
	}
	r.stuck("", what)
	return false
}

func (r *round) heal() {
	if !slices.ContainsFunc(r.Faults, faults.Fault.OnBrokers) {
		return
	}
	for _, id := range r.env.BrokerIDs() {
		if fault.Broker(id).Exited(r.t.Context()) == nil {
			fault.Heal(r.t, fault.Broker(id)) // It died of a fault that was over by then.
		}
	}
	// Brokers get all their time: on a busy machine, a brief wait would leave every restart unjudged.
	whole := r.awaits(func(ctx context.Context) error {
		if err := fault.Healed(ctx); err != nil {
			return fmt.Errorf("the cluster is not whole: %s", err.Error()) // As text, so that no answer of a starting broker counts as final.
		}
		return nil
	}, false)
	if !whole {
		(*attempt.Attempt)(r.t).Abort(attempt.Ending{Status: history.Contradicted, Reason: "the cluster did not recover from the faults"})
	}
}

func (r *round) finishClients() {
	healed := r.t.Now()
	for _, i := range r.instances {
		if !i.Running() {
			i.Undergo(r.t, string(cluster.Start))
		}
		i.current().GoOn()
	}
	finished := r.getsOn(func(ctx context.Context) error {
		for _, i := range r.instances {
			if err := r.progress.finished(i.name)(ctx); err != nil && i.Running() {
				return err
			}
		}
		return nil
	})
	// A transaction that hangs holds up the group, which is then not to blame.
	if finished && r.transactionsEnd() {
		r.getsOn(r.progress.caughtUp(r.lastRecords(), healed))
	}
	for _, i := range r.instances {
		i.current().Kill()
	}
}

const (
	// markersArriveWithin is when to stop waiting for a transaction to end by itself.
	markersArriveWithin = time.Second
	// fencedEndWithin is generous: a coordinator gives out a new epoch only once the old one's markers are written.
	fencedEndWithin = 10 * time.Second
)

// transactionsEnd is false if one hangs. A transaction whose producer has gone may stay open until its timeout, so this first takes over every id.
func (r *round) transactionsEnd() bool {
	if !r.transactional() || await.Until(r.t.Context(), markersArriveWithin, r.topic.Settled) == nil {
		return true
	}
	r.fenceAll()
	topic.Read(r.t, r.topic, "replicated")
	err := await.Until(r.t.Context(), fencedEndWithin, r.topic.Settled)
	if (*attempt.Attempt)(r.t).AbortIfCancelled(); err != nil {
		r.stuck(check.BlameUnknown, fmt.Sprintf("a transaction hangs, and holds up every read_committed consumer: %v after every transactional id was fenced, %v", fencedEndWithin, err))
	}
	return err == nil
}

func (r *round) fenceAll() {
	ids := slices.Concat(r.transactionalIDs("producer", r.Instances()), r.transactionalIDs("relay", r.Instances()))
	(*attempt.Attempt)(r.t).Together(len(ids), func(i int) {
		r.t.Reach("a transactional id is taken over", func(ctx context.Context) error { return r.env.Admin.TryTransactions(ctx, ids[i]) })
	})
}

// lastRecords is the offset after each partition's last record that the group can get.
func (r *round) lastRecords() (ends map[int32]int64) {
	r.t.Reach("the topic is read to its end", func(ctx context.Context) error {
		partitions, err := r.env.Admin.Partitions(ctx, r.topic.Name())
		ends = map[int32]int64{}
		for _, p := range partitions {
			p.Committed, ends[p.Number] = r.transactional(), 0
			if _, err := r.env.Admin.Read(ctx, p, func(record driver.Record) { ends[p.Number] = record.Offset + 1 }); err != nil {
				return err
			}
		}
		return err
	})
	return ends
}

func (r *round) readAll() {
	if r.transactional() {
		r.fenceAll()
	}
	topic.Read(r.t, r.topic, judge.Final)
	if r.transactional() {
		topic.PeekCommitted(r.t, r.topic, judge.Final)
	}
	r.getsOn(func(ctx context.Context) error {
		if err := r.recordCommitted(ctx, judge.Final); err != nil {
			return fmt.Errorf("the group's offsets cannot be had: %w", err)
		}
		return nil
	})
}
