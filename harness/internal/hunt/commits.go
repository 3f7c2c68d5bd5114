package hunt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/run/workerproc/randomclient"
)

// counterTimeouts give each counter its patience: while some wait for a coordinator, others have gone on to the next.
var counterTimeouts = []time.Duration{time.Second, 3 * time.Second, 10 * time.Second}

// watchCommits records offsets for the judge to hold against the commits. A consumer soon covers a lost commit
// with the next, so some groups of the lab's own count upward, and look before each step.
func (r *round) watchCommits(ctx context.Context) {
	var partitions []admin.Partition
	r.t.Reach("the topic is described", func(ctx context.Context) (err error) {
		partitions, err = r.env.Admin.Partitions(ctx, r.topic.Name())
		return err
	})
	for n, timeout := range counterTimeouts {
		c := &counter{round: r, label: fmt.Sprint("counter-", n+1), partition: partitions[0], timeout: timeout, coordinator: -1}
		var err error
		c.group, err = r.env.Name(cleanup.Group, c.label)
		r.t.Must(err)
		r.t.Go(func() error { return c.run(ctx) })
	}
	// A coordinator that has been replaced without knowing it tells old offsets, which Kafka allows.
	if !slices.ContainsFunc(r.Faults, faults.Fault.OnBrokers) {
		r.t.Go(func() error {
			for await.Sleep(ctx, watchInterval) {
				_ = r.recordCommitted(ctx, "") // A transaction may be pending.
			}
			return nil
		})
	}
}

func (r *round) recordCommitted(ctx context.Context, name string) error {
	start := r.t.Now()
	committed, err := r.env.Admin.Settled(ctx, r.group, r.topic.Name())
	if err != nil {
		return err
	}
	for partition := range int32(r.topic.Partitions()) {
		offset, has := committed[partition]
		if !has {
			offset = -1
		}
		r.t.Record(history.Event{Type: history.Committed, Name: name, Group: randomclient.Group, Topic: r.topic.Label(), Partition: partition, Offset: offset, Start: start})
	}
	return nil
}

// counter is a group with no members, whose offset the lab raises by one at a time.
type counter struct {
	*round
	label, group string
	partition    admin.Partition
	timeout      time.Duration
	// client is its own, since a broker answers a connection's requests in order.
	client *admin.Client
	// coordinator is -1 after a failure.
	coordinator int32
	offset      int64
}

func (c *counter) run(ctx context.Context) (err error) {
	if c.client, err = admin.Connect(c.env.Connection()); err != nil {
		return err
	}
	defer c.client.Close()
	for await.Sleep(ctx, watchInterval) {
		if c.step(ctx) != nil {
			c.coordinator = -1
		}
	}
	return nil
}

// step keeps what a broker told only if it then takes a commit, which shows that it had not been replaced.
func (c *counter) step(ctx context.Context) (err error) {
	asking, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	if c.coordinator < 0 {
		if c.coordinator, err = c.client.Coordinator(asking, c.group); err != nil {
			return err
		}
	}
	seen := history.Event{Type: history.Committed, Group: c.label, Topic: c.topic.Label(), Partition: c.partition.Number, Start: c.t.Now()}
	if seen.Offset, err = c.client.SettledAt(asking, c.coordinator, c.group, c.partition); err != nil {
		return err
	}
	c.offset++
	commit := seen
	seen.T, commit.Type, commit.Actor, commit.Offset, commit.Start, commit.Status = c.t.Now(), history.Commit, c.label, c.offset, c.t.Now(), history.Acked
	committing, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if err = c.client.CommitAt(committing, c.coordinator, c.group, c.partition, c.offset); err != nil {
		commit.Status, commit.Error = history.Unknown, err.Error()
	} else {
		c.t.Record(seen)
	}
	c.t.Record(commit)
	return err
}
