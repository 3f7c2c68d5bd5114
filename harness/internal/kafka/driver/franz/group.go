package franz

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

var balancers = map[client.Assignor]kgo.GroupBalancer{
	client.Range:             kgo.RangeBalancer(),
	client.RoundRobin:        kgo.RoundRobinBalancer(),
	client.CooperativeSticky: kgo.CooperativeStickyBalancer(),
	// Under the consumer protocol, franz-go asks for "uniform" in place of a sticky balancer.
	client.Uniform: kgo.CooperativeStickyBalancer(),
}

// memberOptions are those that any member needs, whatever its settings.
func memberOptions(m driver.Membership, listener driver.Listener) []kgo.Opt {
	revoked := tell(listener.Revoked)
	return []kgo.Opt{
		kgo.ConsumerGroup(m.Group),
		kgo.ConsumeTopics(m.Topics...),
		kgo.OnPartitionsAssigned(tell(listener.Assigned)),
		kgo.OnPartitionsLost(tell(listener.Lost)),
		kgo.OnPartitionsRevoked(func(ctx context.Context, c *kgo.Client, partitions map[string][]int32) {
			// This callback replaces franz-go's own, which commits. As there, a
			// failure only means that records are repeated.
			switch {
			case m.AutoCommit == client.Marked:
				_ = c.CommitMarkedOffsets(ctx)
			case m.LibraryCommits:
				_ = c.CommitUncommittedOffsets(ctx)
			}
			revoked(ctx, c, partitions)
		}),
	}
}

func fetchOptions(m driver.Membership) []kgo.Opt {
	reset, isolation := kgo.NewOffset().AtStart(), kgo.ReadUncommitted()
	if m.FromLatest {
		reset = kgo.NewOffset().AtEnd()
	}
	if m.ReadCommitted {
		isolation = kgo.ReadCommitted()
	}
	return []kgo.Opt{kgo.ConsumeResetOffset(reset), kgo.FetchIsolationLevel(isolation), kgo.FetchMaxWait(driver.FetchWait)}
}

func groupOptions(m driver.Membership) []kgo.Opt {
	options := append(fetchOptions(m),
		kgo.Balancers(balancers[m.Assignor]),
		kgo.SessionTimeout(m.SessionTimeout),
		kgo.HeartbeatInterval(m.Heartbeat),
		kgo.RebalanceTimeout(m.MaxPollInterval),
	)
	if m.Assignor == client.Uniform {
		options = append(options, kgo.ServerSideBalancer())
	}
	if m.Rack != "" {
		options = append(options, kgo.Rack(m.Rack), kgo.BalanceRacks())
	}
	if m.Instance != "" {
		options = append(options, kgo.InstanceID(m.Instance))
	}
	if bytes := int32(m.FetchBytes); bytes > 0 {
		options = append(options, kgo.FetchMaxBytes(bytes), kgo.FetchMaxPartitionBytes(bytes))
	}
	return append(options, commitOptions(m)...)
}

func commitOptions(m driver.Membership) []kgo.Opt {
	timer := kgo.AutoCommitInterval(driver.AutoCommitInterval)
	switch {
	case !m.LibraryCommits:
		return []kgo.Opt{kgo.DisableAutoCommit()}
	case m.AutoCommit == client.Greedy:
		return []kgo.Opt{timer, kgo.GreedyAutoCommit()}
	case m.AutoCommit == client.Marked:
		return []kgo.Opt{timer, kgo.AutoCommitMarks()}
	default:
		return []kgo.Opt{timer}
	}
}

func tell(hear func([]driver.Place)) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, byTopic map[string][]int32) {
		var places []driver.Place
		for topic, partitions := range byTopic {
			for _, partition := range partitions {
				places = append(places, driver.Place{Topic: topic, Partition: partition})
			}
		}
		hear(places)
	}
}
