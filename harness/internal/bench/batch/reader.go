package batch

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
	"kafkalab/harness/internal/kafka/traffic"
)

type reader struct {
	traffic.Reading
	connection driver.Connection
	client     *kgo.Client
	sink       *traffic.Sink
}

// ballast is never touched, so it takes no memory, but makes the collector wait for that much more garbage. franz-go
// allocates every response, and with a heap as small as a reader's, the pages would go back to the system after each few.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 32<<20) })

// NewReader connects a consumer. One that commits is franz-go's.
func (Engine) NewReader(ctx context.Context, connection driver.Connection, job traffic.Reading, sink *traffic.Sink) (traffic.Client, error) {
	if job.Group != "" {
		return franz.Library{}.NewReader(ctx, connection, job, sink)
	}
	ballast()
	client, err := franz.NewClient(connection, dialing(connection)...)
	return &reader{Reading: job, connection: connection, client: client, sink: sink}, err
}

// Run fetches from each leader until any of them gives an error, and then looks for the leaders again.
func (r *reader) Run(ctx context.Context) error {
	for {
		found, err := findRoute(ctx, r.client, r.Topic)
		if err == nil {
			err = r.follow(ctx, found)
		}
		if driver.IsRefusal(err) {
			return err
		}
		if !await.Sleep(ctx, driver.RetryBackoff) {
			return nil
		}
	}
}

func (r *reader) follow(ctx context.Context, found route) error {
	byLeader := map[int32][]int32{}
	for _, partition := range r.Partitions {
		byLeader[found.leaderOf(partition)] = append(byLeader[found.leaderOf(partition)], partition)
	}
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	for leader, partitions := range byLeader {
		running.Go(func() {
			if leader == noLeader {
				await.Sleep(following, driver.RetryBackoff) // The other partitions are read meanwhile.
				stop(nil)
			} else {
				stop(r.fetch(following, r.client.Broker(int(leader)), found.topicID, partitions))
			}
		})
	}
	running.Wait()
	return context.Cause(following)
}

func (r *reader) fetch(ctx context.Context, leader *kgo.Broker, topicID [16]byte, partitions []int32) error {
	wanted, decoder := make([]kmsg.FetchRequestTopicPartition, len(partitions)), newDecoder(r.sink)
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(driver.FetchWait.Milliseconds()), 1, traffic.FetchBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: r.Topic, TopicID: topicID, Partitions: wanted}}
	next := map[int32]int64{}
	for _, partition := range partitions {
		next[partition] = r.sink.Position(partition)
	}
	// A broker fills its answer in the order of the request, so the partitions take turns at being first.
	for turn := 0; ; turn += traffic.FetchBytes / traffic.FetchPartitionBytes {
		for i := range wanted {
			partition := partitions[(turn+i)%len(partitions)]
			wanted[i] = kmsg.NewFetchRequestTopicPartition()
			wanted[i].Partition, wanted[i].FetchOffset, wanted[i].PartitionMaxBytes = partition, next[partition], traffic.FetchPartitionBytes
		}
		response, err := request.RequestWith(ctx, leader)
		if err == nil {
			err = r.take(response, decoder, next)
		}
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return r.reposition(ctx, partitions)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) take(response *kmsg.FetchResponse, decoder *decoder, next map[int32]int64) error {
	r.sink.Begin()
	defer r.sink.End()
	err := kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			from, asked := next[p.Partition]
			if p.ErrorCode != 0 {
				err = kerr.ErrorForCode(p.ErrorCode)
			} else if asked && len(p.RecordBatches) > 0 {
				next[p.Partition] = decoder.read(p.Partition, from, p.RecordBatches)
				r.sink.Reached(p.Partition, next[p.Partition])
			}
		}
	}
	return err
}

// reposition moves back into logs that retention or a truncation has cut. What it skips will be missing.
func (r *reader) reposition(ctx context.Context, partitions []int32) error {
	cluster, err := admin.Connect(r.connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	starts, errStarts := cluster.Starts(ctx, r.Topic)
	ends, errEnds := cluster.ListedHighWatermarks(ctx, r.Topic)
	if err := errors.Join(errStarts, errEnds); err != nil {
		return err
	}
	for _, partition := range partitions {
		within := min(max(r.sink.Position(partition), starts[r.Topic][partition]), ends[r.Topic][partition])
		r.sink.Begin()
		r.sink.Reached(partition, within)
		r.sink.End()
	}
	return nil
}

func (r *reader) Settings() map[string]string {
	return map[string]string{
		"fetch.max.bytes": fmt.Sprint(traffic.FetchBytes), "max.partition.fetch.bytes": fmt.Sprint(traffic.FetchPartitionBytes),
		"fetch.max.wait.ms": fmt.Sprint(driver.FetchWait.Milliseconds()),
	}
}

func (r *reader) Close() { r.client.Close() }
