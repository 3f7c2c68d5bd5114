package partition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

// MostRecords is the limit on TopicQuestion.MaxRecords: each distinct key that is read stays in memory.
const MostRecords = 5_000_000

const requestTimeout = 30 * time.Second

// TopicQuestion asks which partitioners wrote an existing topic.
type TopicQuestion struct {
	Topic string
	// Clients are the suspects.
	Clients  []partitioner.Client
	Encoding keyfile.Encoding
	// MaxRecords and MaxBytes are shared among the partitions. A partition may
	// overrun its share of the bytes by one fetch.
	MaxRecords, MaxBytes int64
}

// ReadTopic examines a topic's newest records. It only lists offsets and
// fetches: it writes nothing, and has no group.
func ReadTopic(ctx context.Context, backend cluster.Backend, q TopicQuestion) (_ *TopicReport, err error) {
	target, err := backend.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	if target.Disposable {
		return nil, errors.New("--topic reads a cluster that is already running; name it with --bootstrap or --config")
	}
	opened, err := backend.Open(ctx, target.DefaultLayout())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	client, err := admin.Connect(opened.Connection())
	if err != nil {
		return nil, err
	}
	defer client.Close()

	report, err := q.read(ctx, client)
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition), errors.Is(err, kerr.InvalidTopicException):
		return nil, fmt.Errorf("there is no topic %q on %s; check its spelling and letter case", q.Topic, target)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return nil, fmt.Errorf("this login may not read topic %q; it needs Describe and Read on it", q.Topic)
	case err != nil:
		return nil, fmt.Errorf("reading topic %q: %w", q.Topic, err)
	}
	return report, nil
}

func (q TopicQuestion) read(ctx context.Context, client *admin.Client) (*TopicReport, error) {
	partitions, err := inTime(ctx, func(ctx context.Context) ([]admin.Partition, error) { return client.Partitions(ctx, q.Topic) })
	if err != nil {
		return nil, err
	}
	windows := make([]admin.Window, len(partitions))
	for i, p := range partitions {
		if windows[i], err = inTime(ctx, func(ctx context.Context) (admin.Window, error) { return client.Readable(ctx, p) }); err != nil {
			return nil, fmt.Errorf("partition %d: %w", p.Number, err)
		}
	}
	// Smallest first, so that the larger ones inherit what is not used.
	slices.SortStableFunc(windows, func(a, b admin.Window) int { return cmp.Compare(a.End-a.Next, b.End-b.Next) })
	seen := newKeyLocations(q, len(partitions))
	var offsets, offsetsRead, bytesRead int64
	for i, w := range windows {
		sharers := int64(len(windows) - i)
		offsets += w.End - w.Next
		w.Next = max(w.Next, w.End-(q.MaxRecords-offsetsRead)/sharers)
		start, stopAt := w.Next, bytesRead+(q.MaxBytes-bytesRead+sharers-1)/sharers
		for w.Next < w.End && bytesRead < stopAt {
			fetched, err := inTime(ctx, func(ctx context.Context) (int64, error) {
				return client.Advance(ctx, &w, func(r driver.Record) { seen.add(r.Key, r.Partition) })
			})
			if err != nil {
				return nil, fmt.Errorf("partition %d: %w", w.Number, err)
			}
			bytesRead += fetched
		}
		offsetsRead += min(w.Next, w.End) - start
	}
	report := seen.report()
	report.UnreadOffsets = offsets - offsetsRead
	return report, nil
}

// inTime keeps a silent broker from holding up a request for ever.
func inTime[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return request(ctx)
}
