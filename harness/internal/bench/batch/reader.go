package batch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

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
	// own has the numbers of its partitions.
	own map[int32]bool
	// route is the latest. The connections read it too.
	route atomic.Pointer[route]
}

// NewReader connects a consumer. One that commits is franz-go's.
func (Engine) NewReader(ctx context.Context, connection driver.Connection, job traffic.Reading, sink *traffic.Sink) (traffic.Client, error) {
	if job.Group != "" {
		return franz.Library{}.NewReader(ctx, connection, job, sink)
	}
	r := &reader{Reading: job, connection: connection, sink: sink, own: map[int32]bool{}}
	for _, number := range job.Partitions {
		r.own[number] = true
	}
	var err error
	r.client, err = franz.NewClient(connection, dialing(connection, func(conn net.Conn) net.Conn {
		return &streamingConn{Conn: raw(conn), see: r.newChecker()}
	})...)
	return r, err
}

// Run fetches from each leader until any of them gives an error, and then looks for the leaders again.
func (r *reader) Run(ctx context.Context) error {
	for {
		found, err := findRoute(ctx, r.client, r.Topics)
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
	r.route.Store(&found)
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
				stop(r.fetch(following, r.client.Broker(int(leader)), found, partitions))
			}
		})
	}
	running.Wait()
	return context.Cause(following)
}

func (r *reader) fetch(ctx context.Context, leader *kgo.Broker, found route, partitions []int32) error {
	request, see := kmsg.NewPtrFetchRequest(), r.newChecker()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(driver.FetchWait.Milliseconds()), 1, traffic.FetchBytes
	// A broker fills its answer in the order of the request, so the partitions take turns at being first.
	for turn := 0; ; turn += traffic.FetchBytes / traffic.FetchPartitionBytes {
		request.Topics = nil
		for i, last := 0, -1; i < len(partitions); i++ {
			number, wanted := partitions[(turn+i)%len(partitions)], kmsg.NewFetchRequestTopicPartition()
			topic, partition := r.Topics.Index(number)
			if topic != last {
				last, request.Topics = topic, append(request.Topics, kmsg.FetchRequestTopic{Topic: found.topics[topic].name, TopicID: found.topics[topic].id})
			}
			wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, r.sink.Position(number), traffic.FetchPartitionBytes
			asked := &request.Topics[len(request.Topics)-1]
			asked.Partitions = append(asked.Partitions, wanted)
		}
		response, err := request.RequestWith(ctx, leader)
		if err == nil {
			err = take(response, see)
		}
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return r.reposition(ctx, r.outOfRange(response))
		}
		if err != nil {
			return err
		}
	}
}

// take finds only errors in an answer whose batches a streamingConn has taken out.
func take(response *kmsg.FetchResponse, see checker) error {
	err := kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode != 0 {
				err = kerr.ErrorForCode(p.ErrorCode)
			} else if len(p.RecordBatches) > 0 {
				see(topicRef{topic.Topic, topic.TopicID}, p.Partition, p.RecordBatches)
			}
		}
	}
	return err
}

// checker shows the sink some of a partition's batches. It is for one goroutine, and keeps no part of them.
type checker func(topic topicRef, partition int32, batches []byte)

// newChecker goes by the sink's own positions, so an answer that nobody awaits any more makes no record a duplicate.
func (r *reader) newChecker() checker {
	decoder := newDecoder(r.sink)
	return func(topic topicRef, partition int32, batches []byte) {
		if number, own := r.numberOf(topic, partition); own {
			r.sink.Begin()
			defer r.sink.End()
			r.sink.Reached(number, decoder.read(number, r.sink.Next(number), batches))
		}
	}
}

// numberOf finds a partition that an answer names, and says whether it is this reader's.
func (r *reader) numberOf(topic topicRef, partition int32) (number int32, own bool) {
	index, known := r.route.Load().index[topic]
	number = r.Topics.NumberAt(index, partition)
	return number, known && r.Topics.Has(partition) && r.own[number]
}

// outOfRange lists the partitions that an answer refuses so. The others must not move: a listed end can be stale.
func (r *reader) outOfRange(response *kmsg.FetchResponse) (numbers []int32) {
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			number, own := r.numberOf(topicRef{topic.Topic, topic.TopicID}, p.Partition)
			if own && p.ErrorCode == kerr.OffsetOutOfRange.Code {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// reposition moves back into logs that retention or a truncation has cut. What it skips will be missing.
func (r *reader) reposition(ctx context.Context, partitions []int32) error {
	cluster, err := admin.Connect(r.connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	starts, errStarts := cluster.Starts(ctx, r.Topics.Names...)
	ends, errEnds := cluster.ListedHighWatermarks(ctx, r.Topics.Names...)
	if err := errors.Join(errStarts, errEnds); err != nil {
		return err
	}
	for _, number := range partitions {
		at := r.Topics.Place(number)
		within := min(max(r.sink.Position(number), starts[at.Topic][at.Partition]), ends[at.Topic][at.Partition])
		r.sink.Begin()
		r.sink.Reached(number, within)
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
