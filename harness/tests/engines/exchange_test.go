//go:build cgo

// Package engines holds the engines against each other, against Kafka, and against other load tools.
package engines

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/confluent"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/traffic"
)

const patience = 2 * time.Minute

var (
	engines = map[string]traffic.Engine{batch.Name: batch.Engine{}, driver.Franz: franz.Library{}, driver.Librdkafka: confluent.Library{}}
	names   = slices.Sorted(maps.Keys(engines))
	codecs  = []client.Codec{client.Uncompressed, client.Gzip, client.Snappy, client.LZ4, client.Zstd}
	topics  atomic.Int64
)

type testCluster struct {
	connection driver.Connection
	admin      *admin.Client
	replicas   int
}

func newTestCluster(t testing.TB, connection driver.Connection, replicas int) testCluster {
	cluster, err := admin.Connect(connection)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return testCluster{connection, cluster, replicas}
}

func (s testCluster) newTopic(t testing.TB, partitions int) string {
	name := fmt.Sprintf("engines-%d-%d", time.Now().Unix(), topics.Add(1))
	require.NoError(t, s.admin.CreateTopic(t.Context(), name, partitions, s.replicas, nil))
	require.NoError(t, await.Until(t.Context(), patience, func(ctx context.Context) error { return s.admin.TopicReady(ctx, name, partitions) }))
	return name
}

// exchange is one producer's records on a topic of their own.
type exchange struct {
	testCluster
	topic    string
	job      traffic.Writing
	schedule *traffic.Schedule
	source   *traffic.Source
	writing  sync.WaitGroup
}

const partitions = 3

func (s testCluster) newExchange(t *testing.T, settings client.Producer, change func(*traffic.Plan)) *exchange {
	x := &exchange{testCluster: s, topic: s.newTopic(t, partitions), schedule: new(traffic.Schedule)}
	x.job = traffic.Writing{Topics: traffic.NewTopics(partitions, x.topic), Partitions: partitions, Producer: driver.Resolve(settings), BatchBytes: 20_000, RequestBytes: 50_000}
	x.schedule.EndAt(traffic.Never)
	plan := traffic.Plan{
		Clock: traffic.NewClock(0), Schedule: x.schedule, Values: traffic.NewValues(1, 100, 1000, 0.5),
		Records: 3000, Window: 1000, Spend: func(int64) bool { return true },
	}
	change(&plan)
	var err error
	x.source, err = traffic.NewSource(plan)
	require.NoError(t, err)
	t.Cleanup(x.source.Close)
	return x
}

func asItIs(*traffic.Plan) {}

func endless(plan *traffic.Plan) { plan.Rate, plan.Records, plan.Window = 5000, math.MaxInt64, 50_000 }

func (x *exchange) start(t *testing.T, engine string) *exchange {
	writer, err := engines[engine].NewWriter(t.Context(), x.connection, x.job, x.source)
	require.NoError(t, err)
	x.writing.Go(func() { assert.NoError(t, writer.Run(t.Context())) })
	t.Cleanup(func() { x.writing.Wait(); writer.Close() })
	return x
}

func (x *exchange) awaitMoreAcked(t *testing.T, more int64) {
	enough := x.source.Sent().Acked + more
	require.Eventually(t, func() bool { return x.source.Sent().Acked >= enough }, patience, 5*time.Millisecond)
}

func (x *exchange) finish(t *testing.T) traffic.Sent {
	x.writing.Wait()
	require.Eventually(t, func() bool { return x.source.Sent().Ended == x.source.Sent().Total }, patience, 5*time.Millisecond)
	return x.source.Sent()
}

// reader reads in the background. What it returns waits until it has reached the end of the log.
func (x *exchange) reader(t *testing.T, engine string) func() *traffic.Sink {
	job := traffic.Reading{Topics: x.job.Topics}
	for number := range int32(job.Topics.Numbers()) {
		job.Partitions = append(job.Partitions, number)
	}
	sink := traffic.NewSink(traffic.NewClock(0), []*traffic.Source{x.source}, job.Topics.Numbers())
	reader, err := engines[engine].NewReader(t.Context(), x.connection, job, sink)
	require.NoError(t, err)
	var reading sync.WaitGroup
	reading.Go(func() { assert.NoError(t, reader.Run(t.Context())) })
	t.Cleanup(func() { reading.Wait(); reader.Close() })
	return func() *traffic.Sink {
		require.NoError(t, await.Until(t.Context(), patience, func(ctx context.Context) error {
			ends, err := x.admin.ListedHighWatermarks(ctx, job.Topics.Names...)
			for _, number := range job.Partitions {
				if at := job.Topics.Place(number); err == nil && sink.Position(number) < ends[at.Topic][at.Partition] {
					return fmt.Errorf("%v is at %d of %d", at, sink.Position(number), ends[at.Topic][at.Partition])
				}
			}
			return err
		}))
		return sink
	}
}

func requireIntact(t *testing.T, sent traffic.Sent, sink *traffic.Sink) {
	t.Helper()
	received := sink.Received()
	require.Equal(t, sent.Total, sent.Acked)
	require.Equal(t, traffic.Received{Distinct: sent.Total, Last: received.Last}, received)
	require.Zero(t, sink.Missing())
}

// eachReadsWhatEachWrote covers every codec, with keys and without, and with one topic and several.
func eachReadsWhatEachWrote(t *testing.T, s testCluster) {
	for _, writer := range names {
		for i, codec := range codecs {
			t.Run(fmt.Sprint(writer, "/", codec), func(t *testing.T) {
				t.Parallel()
				x := s.newExchange(t, client.Producer{Compression: codec, Linger: time.Millisecond}, func(p *traffic.Plan) { p.Keys.Count = uint64(i % 2 * 50) })
				if i < 2 {
					x.job.Topics = traffic.NewTopics(partitions, x.topic, s.newTopic(t, partitions), s.newTopic(t, partitions))
				}
				var readers []func() *traffic.Sink
				for _, reader := range names {
					readers = append(readers, x.reader(t, reader))
				}
				sent := x.start(t, writer).finish(t)
				require.EqualValues(t, 3000, sent.Total)
				for _, sink := range readers {
					requireIntact(t, sent, sink())
				}
				ends, err := s.admin.ListedHighWatermarks(t.Context(), x.job.Topics.Names...)
				require.NoError(t, err)
				for topic, of := range ends {
					require.Greater(t, of[0]+of[1]+of[2], int64(500), "%s has its turns", topic)
				}
			})
		}
	}
}
