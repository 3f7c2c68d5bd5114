package bench

import (
	"context"
	"fmt"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/latency"
)

// joins is empty in a worker, which must keep its own partitions for its latencies to be on one clock. Its consumers still commit.
func (w *Workload) joins() traffic.Protocol {
	if w.Part.Shared {
		return ""
	}
	return w.Group
}

// awaitGroups keeps the first rebalance out of the figures.
func (f *fleet) awaitGroups() {
	if f.joins() == "" {
		return
	}
	for _, s := range f.subscriptions {
		f.t.Reach("the consumers' group has formed", func(ctx context.Context) error {
			group, err := attempt.Env(f.t).Admin.Group(ctx, s.group)
			if owned, all := s.Group.Owned.Load(), s.topics.Numbers(); err == nil && (group.State != "Stable" || len(group.Members) != f.activeConsumers() || owned != int64(all)) {
				err = fmt.Errorf("it is %s, and %d of %d members have %d of %d partitions", group.State, len(group.Members), f.activeConsumers(), owned, all)
			}
			return err
		})
	}
}

// measureCommits takes all since it was last called, so the call after the warm-up leaves that out.
func (tr *trial) measureCommits() {
	f, latencies := &tr.figures, latency.New()
	f.failedCommits, f.revocations = 0, 0
	for _, s := range tr.subscriptions {
		tally := s.Group.Take()
		f.failedCommits += float64(tally.Failed)
		f.revocations += float64(tally.Revocations)
		if tally.Latencies != nil {
			latencies.Merge(tally.Latencies)
		}
	}
	f.commits, f.commitP50, f.commitP99 = float64(latencies.Count()), latencies.Percentile(50).Seconds(), latencies.Percentile(99).Seconds()
}
