package chaos

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// reader is the source for topics: the app's outputs or, with no app, the input itself.
type reader struct {
	*trial
	client *kgo.Client
	// assignments counts the rebalances of its group.
	assignments atomic.Int64
	// commits is nil if there is an app.
	commits *commitWatch

	mu sync.Mutex
	// next is the offset to read next, by topic and partition.
	next map[string]map[int32]int64
}

func (r *trial) newReader() *reader {
	rd := &reader{trial: r, next: map[string]map[int32]int64{}}
	options := []kgo.Opt{
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.FetchMaxWait(driver.FetchWait), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// A transaction's marker is the last offset of its partition.
		kgo.KeepControlRecords(),
		// The reader's own waits count as the app's, so it must soon give up on a frozen broker, and notice a new partition.
		kgo.MetadataMaxAge(time.Second), kgo.RequestTimeoutOverhead(3 * time.Second),
	}
	if r.App == nil {
		rd.commits = &commitWatch{trial: r, floor: map[int32]int64{}}
		options = append(options, kgo.ConsumerGroup(r.group), kgo.DisableAutoCommit(), kgo.OnPartitionsRevoked(rd.commits.onRevoked),
			kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { rd.assignments.Add(1) }))
	}
	var whole []string
	partly := map[string]map[int32]kgo.Offset{}
	for name, o := range r.outputs {
		rd.next[name] = map[int32]int64{}
		if o.from == nil {
			whole = append(whole, name)
			continue
		}
		partly[name] = map[int32]kgo.Offset{}
		for partition, offset := range o.from {
			partly[name][partition], rd.next[name][partition] = kgo.NewOffset().At(offset), offset
		}
	}
	options = append(options, kgo.ConsumeTopics(whole...))
	if len(partly) > 0 {
		options = append(options, kgo.ConsumePartitions(partly))
	}
	var err error
	rd.client, err = franz.NewClient(r.env.Connection(), options...)
	r.t.Must(err)
	r.t.Cleanup(func(context.Context) error { rd.client.Close(); return nil })
	r.t.Go(rd.read)
	if r.App == nil {
		r.t.Go(func() error { return rd.commits.run(rd.client) })
	}
	return rd
}

// read ignores errors: the client retries, and a partition that stays unreadable shows as lag.
func (rd *reader) read() error {
	passes := map[driver.Place]string{}
	for ctx := rd.t.Context(); ctx.Err() == nil; {
		rd.client.PollFetches(ctx).EachPartition(func(fetched kgo.FetchTopicPartition) {
			place, records := driver.Place{Topic: fetched.Topic, Partition: fetched.Partition}, fetched.Records
			if len(records) == 0 {
				return
			}
			// Going back after a rebalance is no anomaly, so it begins a new pass.
			if passes[place] == "" || records[0].Offset < rd.next[place.Topic][place.Partition] {
				passes[place] = fmt.Sprint("live-", max(rd.assignments.Load(), 1))
			}
			for _, record := range records {
				if !record.Attrs.IsControl() {
					rd.take(record, passes[place])
				}
			}
			rd.mu.Lock()
			defer rd.mu.Unlock()
			rd.next[place.Topic][place.Partition] = records[len(records)-1].Offset + 1
		})
	}
	return nil
}

func (rd *reader) take(record *kgo.Record, pass string) {
	for _, rule := range rd.rules {
		rule.received(record)
	}
	o := rd.outputs[record.Topic]
	if o.ids == nil {
		rd.tracker.countOutput()
		return
	}
	s := rd.arrivalOf(record, o.ids)
	s.topic, s.pass, s.partition, s.offset = o.label, pass, record.Partition, record.Offset
	rd.tracker.arrive(s)
}

func (rd *reader) look(ctx context.Context) error {
	for name := range rd.outputs {
		rd.mu.Lock()
		next := maps.Clone(rd.next[name])
		rd.mu.Unlock()
		if err := rd.env.Admin.Reached(ctx, name, next); err != nil {
			return err
		}
	}
	return nil
}

// close takes a last look at the commits, as a fault may have ended only just now.
func (rd *reader) close() {
	if rd.Expects(fates.LostCommits) {
		rd.t.Reach("the coordinator tells the group's offsets", func(ctx context.Context) error {
			rd.commits.mu.Lock()
			defer rd.commits.mu.Unlock()
			return rd.commits.check(ctx, rd.client)
		})
	}
}
