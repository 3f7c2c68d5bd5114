package chaos

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/topic"
)

// reader is the arrivals for a topic: the app's output or, with no app, the input itself.
type reader struct {
	*trial
	topic  *topic.Topic
	client *kgo.Client
	// path is the output's JSON path.
	path string
	// assignments counts the rebalances of its group.
	assignments atomic.Int64
	commits     *commitWatch

	mu   sync.Mutex
	next map[int32]int64
}

func (r *trial) newReader() *reader {
	rd := &reader{trial: r, topic: r.input, next: map[int32]int64{}}
	options := []kgo.Opt{
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.FetchMaxWait(driver.FetchWait), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// A transaction's marker is the last offset of its partition.
		kgo.KeepControlRecords(),
		// The reader's own waits count as the app's, so it must soon give up on a frozen broker, and notice a new partition.
		kgo.MetadataMaxAge(time.Second), kgo.RequestTimeoutOverhead(3 * time.Second),
	}
	rd.commits = &commitWatch{trial: r, floor: map[int32]int64{}}
	if r.App == nil {
		options = append(options, kgo.ConsumerGroup(r.group), kgo.DisableAutoCommit(), kgo.OnPartitionsRevoked(rd.commits.onRevoked),
			kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { rd.assignments.Add(1) }))
	} else {
		rd.topic, rd.path = r.output, r.App.Output.Path()
	}
	var err error
	rd.client, err = franz.NewClient(r.env.Connection(), append(options, kgo.ConsumeTopics(rd.topic.Name()))...)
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
	passes := map[int32]string{}
	for ctx := rd.t.Context(); ctx.Err() == nil; {
		rd.client.PollFetches(ctx).EachPartition(func(fetched kgo.FetchTopicPartition) {
			p, records := fetched.Partition, fetched.Records
			if len(records) == 0 {
				return
			}
			// Going back after a rebalance is no anomaly, so it begins a new pass.
			if passes[p] == "" || records[0].Offset < rd.next[p] {
				passes[p] = fmt.Sprint("live-", max(rd.assignments.Load(), 1))
			}
			for _, record := range records {
				if !record.Attrs.IsControl() {
					s := rd.arrivalOf(record)
					s.topic, s.pass, s.partition, s.offset = rd.topic.Label(), passes[p], p, record.Offset
					rd.tracker.arrive(s)
				}
			}
			rd.mu.Lock()
			defer rd.mu.Unlock()
			rd.next[p] = records[len(records)-1].Offset + 1
		})
	}
	return nil
}

func (rd *reader) arrivalOf(record *kgo.Record) arrival {
	if rd.App == nil {
		return arrival{id: rd.records.InValue(record.Value), text: record.Value}
	}
	s := arrival{id: scenario.NoID, text: record.Value}
	switch output := rd.App.Output; {
	case output.Key:
		s.id, s.text = rd.records.InText(record.Key), record.Key
	case output.JSON != "":
		s.id = rd.records.InJSON(record.Value, rd.path)
	case output.Header != "":
		s.text = []byte("a record with no header " + output.Header)
		for _, header := range record.Headers {
			if strings.EqualFold(header.Key, output.Header) {
				s.id, s.text = rd.records.InText(header.Value), header.Value
			}
		}
	default:
		s.id = rd.records.InValue(record.Value)
	}
	return s
}

func (rd *reader) look(ctx context.Context) error {
	rd.mu.Lock()
	next := maps.Clone(rd.next)
	rd.mu.Unlock()
	return rd.env.Admin.Reached(ctx, rd.topic.Name(), next)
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
