//go:build cgo

package engines

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/bench/batch"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
	"kafkalab/harness/internal/kafka/traffic"
)

func newFake(t *testing.T) (*kfake.Cluster, testCluster) {
	fake, err := kfake.NewCluster()
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	return fake, newTestCluster(t, driver.Connection{Bootstrap: fake.ListenAddrs()}, 1)
}

// answerProduce answers the requests for which code gives an error.
func answerProduce(fake *kfake.Cluster, code func(nth int64) int16) {
	var requests atomic.Int64
	fake.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		request, failure := r.(*kmsg.ProduceRequest), code(requests.Add(1))
		response, topic := request.ResponseKind().(*kmsg.ProduceResponse), request.Topics[0]
		response.ThrottleMillis, response.Topics = 7, []kmsg.ProduceResponseTopic{{Topic: topic.Topic, TopicID: topic.TopicID}}
		for _, p := range topic.Partitions {
			response.Topics[0].Partitions = append(response.Topics[0].Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition, ErrorCode: failure})
		}
		return response, nil, failure != 0
	})
}

func TestEveryEnginePutsAKeyOnTheSamePartition(t *testing.T) {
	_, s := newFake(t)
	var ends [][]int64
	for _, writer := range names {
		x := s.newExchange(t, client.Producer{}, func(p *traffic.Plan) { p.Keys = traffic.Keys{Draw: traffic.Zipf, Count: 1000} })
		x.start(t, writer).finish(t)
		sink := x.reader(t, batch.Name)()
		ends = append(ends, []int64{sink.Position(0), sink.Position(1), sink.Position(2)})
	}
	require.Len(t, slices.CompactFunc(ends, slices.Equal), 1)
}

func TestBatchRetriesInOrder(t *testing.T) {
	for _, failure := range []*kerr.Error{kerr.NotLeaderForPartition, kerr.NotEnoughReplicas, kerr.OutOfOrderSequenceNumber} {
		t.Run(failure.Message, func(t *testing.T) {
			fake, s := newFake(t)
			answerProduce(fake, func(nth int64) int16 { return map[bool]int16{true: failure.Code}[nth%4 == 1] })
			x := s.newExchange(t, client.Producer{}, asItIs)
			sent := x.start(t, batch.Name).finish(t)
			requireIntact(t, sent, x.reader(t, driver.Franz)())
			require.Positive(t, sent.Throttled)
		})
	}
}

func TestBatchFollowsLeadersThatMove(t *testing.T) {
	fake, s := newFake(t)
	x := s.newExchange(t, client.Producer{}, endless).start(t, batch.Name)
	sink := x.reader(t, batch.Name)
	for range 5 {
		x.awaitMoreAcked(t, 500)
		fake.ShufflePartitionLeaders()
	}
	x.schedule.EndAt(0)
	requireIntact(t, x.finish(t), sink())
}

func TestARefusedBatchFailsAloneAndIsNotLost(t *testing.T) {
	fake, s := newFake(t)
	answerProduce(fake, func(nth int64) int16 { return map[bool]int16{true: kerr.InvalidRecord.Code}[nth == 3] })
	x := s.newExchange(t, client.Producer{}, asItIs)
	sent, sink := x.start(t, batch.Name).finish(t), x.reader(t, batch.Name)()
	require.Positive(t, sent.Rejected)
	require.Equal(t, sent.Total-sent.Rejected, sent.Acked)
	require.Equal(t, sent.Acked, sink.Received().Distinct)
	require.Zero(t, sink.Missing())
}

func TestBatchGivesUpAtItsDeliveryTimeout(t *testing.T) {
	fake, s := newFake(t)
	answerProduce(fake, func(int64) int16 { return kerr.NotEnoughReplicas.Code })
	x := s.newExchange(t, client.Producer{DeliveryTimeout: time.Second}, func(p *traffic.Plan) { p.Records = 500 })
	sent := x.start(t, batch.Name).finish(t)
	require.EqualValues(t, 500, sent.Unknown)
	require.Zero(t, sent.Acked)
}

// distant puts a proxy in front of a cluster, with a round trip of that length.
func distant(t testing.TB, s testCluster, roundTrip time.Duration) (testCluster, *proxy.Proxy) {
	front, bootstrap, err := proxy.Divert(s.connection.Bootstrap, func(err error) { t.Error(err) })
	require.NoError(t, err)
	t.Cleanup(front.Close)
	front.Impair(proxy.Path{From: proxy.Clients, To: proxy.AnyNode, BothWays: true}, proxy.Effect{Delay: roundTrip / 2})
	s.connection.Bootstrap = bootstrap
	return s, front
}

// survivesFaultsWithFiveInFlight strikes requests that have others behind them.
func survivesFaultsWithFiveInFlight(t *testing.T, s testCluster) {
	s, front := distant(t, s, 20*time.Millisecond)
	// After a failure, a partition's first request goes alone. With one partition, more acknowledgements than five requests hold show that this is over.
	const moreThanInFlight = 1000
	x := s.newExchange(t, client.Producer{}, func(p *traffic.Plan) { endless(p); p.Keys.Count = 1 }).start(t, batch.Name)
	for _, strike := range slices.Repeat([]func(*proxy.Trap) error{
		(*proxy.Trap).DropResponse, (*proxy.Trap).Drop, func(trap *proxy.Trap) error { return trap.Refuse(kerr.NotEnoughReplicas.Code) },
	}, 3) {
		x.awaitMoreAcked(t, moreThanInFlight)
		trap := front.Catch(kmsg.Produce, 1)
		require.Eventually(t, func() bool { behind, _ := trap.Behind(); return behind > 0 }, patience, time.Millisecond)
		require.NoError(t, strike(trap))
	}
	x.schedule.EndAt(0)
	requireIntact(t, x.finish(t), x.reader(t, driver.Franz)())
}

func TestBatchHasFiveRequestsInFlight(t *testing.T) {
	_, s := newFake(t)
	s, front := distant(t, s, time.Millisecond)
	x := s.newExchange(t, client.Producer{}, func(p *traffic.Plan) { endless(p); p.Keys.Count = 1 }).start(t, batch.Name)
	x.awaitMoreAcked(t, 100)
	trap := front.Catch(kmsg.Produce, 1)
	require.Eventually(t, func() bool { behind, _ := trap.Behind(); return behind == 4 }, patience, time.Millisecond)
	require.NoError(t, trap.Forward())
	x.schedule.EndAt(0)
	requireIntact(t, x.finish(t), x.reader(t, driver.Franz)())
}

func TestBatchSaysWhyABrokerMayHangUp(t *testing.T) {
	fake, s := newFake(t)
	fake.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return nil, errors.New("too large"), true
	})
	x := s.newExchange(t, client.Producer{DeliveryTimeout: time.Second}, func(p *traffic.Plan) { p.Records = 10 })
	x.start(t, batch.Name).finish(t)
	require.Contains(t, fmt.Sprint(x.source.Errors()), "lower --request-size")
}

// The broker has written what it then disowns, and those behind it too.
func TestBatchSendsNothingTwiceUnderANewEpoch(t *testing.T) {
	_, s := newFake(t)
	s, front := distant(t, s, 20*time.Millisecond)
	var requests atomic.Int64
	front.Rewrite(kmsg.Produce, func(kmsg.Request) func(kmsg.Response) {
		if requests.Add(1)%10 != 0 {
			return nil
		}
		return func(r kmsg.Response) {
			r.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode = kerr.UnknownServerError.Code
		}
	})
	x := s.newExchange(t, client.Producer{}, func(p *traffic.Plan) { p.Rate, p.Keys.Count = 2000, 1 })
	sent, sink := x.start(t, batch.Name).finish(t), x.reader(t, driver.Franz)()
	require.Positive(t, sent.Unknown)
	require.Zero(t, sink.Received().Duplicated)
	require.Zero(t, sink.Missing())
}
