package chaos

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// reader is the arrivals for a topic: the app's output or, with no app, the input itself.
type reader struct {
	*trial
	topic  string
	client *kgo.Client
	// path is the output's JSON path.
	path string

	mu   sync.Mutex
	next map[int32]int64
}

func (r *trial) newReader() *reader {
	rd := &reader{trial: r, topic: r.input.Name(), next: map[int32]int64{}}
	options := []kgo.Opt{
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.FetchMaxWait(driver.FetchWait), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// A transaction's marker is the last offset of its partition.
		kgo.KeepControlRecords(),
		// The reader's own waits count as the app's, so it must soon give up on a frozen broker, and notice a new partition.
		kgo.MetadataMaxAge(time.Second), kgo.RequestTimeoutOverhead(3 * time.Second),
	}
	if r.App == nil {
		options = append(options, kgo.ConsumerGroup(r.group))
	} else {
		rd.topic, rd.path = r.output.Name(), r.App.Output.Path()
	}
	var err error
	rd.client, err = franz.NewClient(r.env.Cluster.Connection(), append(options, kgo.ConsumeTopics(rd.topic))...)
	r.t.Must(err)
	r.t.Cleanup(func(context.Context) error { rd.client.Close(); return nil })
	r.t.Go(rd.read)
	return rd
}

// read ignores errors: the client retries, and a partition that stays unreadable shows as lag.
func (rd *reader) read() error {
	for ctx := rd.t.Context(); ctx.Err() == nil; {
		rd.client.PollFetches(ctx).EachPartition(func(fetched kgo.FetchTopicPartition) {
			for _, record := range fetched.Records {
				if !record.Attrs.IsControl() {
					rd.tracker.arrive(rd.arrivalOf(record))
				}
			}
			if n := len(fetched.Records); n > 0 {
				rd.mu.Lock()
				defer rd.mu.Unlock()
				rd.next[fetched.Partition] = fetched.Records[n-1].Offset + 1
			}
		})
	}
	return nil
}

func (rd *reader) arrivalOf(record *kgo.Record) arrival {
	if rd.App == nil {
		// This is the consumer, so its order across partitions counts.
		return arrival{id: rd.records.InValue(record.Value), text: record.Value}
	}
	s := arrival{id: scenario.NoID, text: record.Value, partition: record.Partition}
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
	return rd.env.Admin.Reached(ctx, rd.topic, next)
}

func (*reader) close() {}
