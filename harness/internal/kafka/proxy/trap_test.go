package proxy

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (s *stage) caught(trap *Trap, behind int) {
	s.t.Helper()
	eventually(s.t, func() bool { n, err := trap.Behind(); return err == nil && n == behind })
}

func (s *stage) answered(trap *Trap) int16 {
	s.t.Helper()
	eventually(s.t, func() bool { _, answered := trap.Answer(); return answered })
	code, _ := trap.Answer()
	return code
}

func TestTheNthProduceLosesItsResponse(t *testing.T) {
	s := newLink(t)
	trap := s.Catch(kmsg.Produce, 3)
	produce(1).goes(s.pair())
	caller, node := s.pair()
	heartbeat("app", 2).goes(caller, node)
	produce(3).goes(caller, node)
	require.ErrorIs(t, trap.DropResponse(), ErrNotCaught)

	caller.send(produce(4).request)
	s.caught(trap, 0)
	require.NoError(t, trap.DropResponse())
	node.gets(produce(4).request)
	_, answered := trap.Answer()
	require.False(t, answered)
	node.send(produce(4).response)
	caller.getsNothingMore()
	require.Zero(t, s.answered(trap))
	produce(5).goes(s.pair())
}

func TestARefusalKeepsItsPlaceAndNeverReachesTheNode(t *testing.T) {
	for version := range produceRequest(0, 0, 0).MaxVersion() + 1 {
		s, refused := newLink(t), newCall("app", 2, produceRequest(version, -1, 10))
		trap := s.Catch(kmsg.Produce, 2)
		caller, node := s.pair()
		caller.send(produce(1).request, refused.request, produce(3).request)
		s.caught(trap, 1)
		require.NoError(t, trap.Refuse(kerr.NotEnoughReplicas.Code))
		node.gets(produce(1).request, produce(3).request)
		node.send(produce(1).response, produce(3).response)

		caller.gets(produce(1).response)
		response, err := refused.decodeResponse(caller.next())
		require.NoError(t, err)
		partitions := response.(*kmsg.ProduceResponse).Topics[0].Partitions
		for i, partition := range []int32{3, 5} {
			require.Equal(t, partition, partitions[i].Partition)
			require.Equal(t, kerr.NotEnoughReplicas.Code, partitions[i].ErrorCode)
		}
		caller.gets(produce(3).response)
		require.Equal(t, kerr.NotEnoughReplicas.Code, s.answered(trap))
		s.Close()
	}
}

func TestARefusalThatWouldCarryNoErrorIsNotSent(t *testing.T) {
	refuse := func(request kmsg.Request, code int16) error {
		c := newCall("app", 1, request)
		_, err := c.refusal(c.request, code)
		return err
	}
	require.NoError(t, refuse(&kmsg.EndTxnRequest{Version: 5}, 51))
	require.NoError(t, refuse(&kmsg.FindCoordinatorRequest{Version: 3}, 15))
	require.Error(t, refuse(&kmsg.FindCoordinatorRequest{Version: 4}, 15), "this version has a code for each key")
	require.Error(t, refuse(&kmsg.OffsetCommitRequest{Version: 8}, 15))
	require.Error(t, refuse(&kmsg.EndTxnRequest{Version: 5}, 0))
}

func TestAHeldEndTxnOutlivesItsClient(t *testing.T) {
	s := newLink(t)
	trap := s.Catch(kmsg.EndTxn, 1)
	commit := newCall("app", 9, &kmsg.EndTxnRequest{Version: 5, Commit: true})
	caller, node := s.pair()
	caller.send(produce(1).request, produce(2).request, commit.request)
	node.gets(produce(1).request, produce(2).request)
	s.caught(trap, 0)
	require.NoError(t, trap.Disconnect())
	caller.getsNothingMore()
	node.send(produce(1).response, produce(2).response) // These have nowhere to go.
	commit.goes(s.pair())

	require.NoError(t, trap.Forward())
	node.gets(commit.request)
	node.send(commit.encodeResponse(&kmsg.EndTxnResponse{Version: 5, ErrorCode: kerr.ProducerFenced.Code}))
	require.Equal(t, kerr.ProducerFenced.Code, s.answered(trap))
	node.getsNothingMore()
}

func TestATrapCanLeaveItsClientOneConnection(t *testing.T) {
	s := newLink(t)
	idle, idleNode := s.pair()
	heartbeat("app", 1).goes(idle, idleNode)
	trap := s.Catch(kmsg.Produce, 1)
	caller, node := s.pair()
	caller.send(produce(1).request)
	s.caught(trap, 0)
	require.NoError(t, trap.DisconnectOthers())
	idle.getsNothingMore()

	require.NoError(t, trap.Forward())
	node.gets(produce(1).request)
	node.send(produce(1).response)
	caller.gets(produce(1).response)
}

func TestATrapIsDecidedOnce(t *testing.T) {
	s := newLink(t)
	trap := s.Catch(kmsg.Produce, 1)
	caller, node := s.pair()
	caller.send(produce(1).request)
	s.caught(trap, 0)
	require.NoError(t, trap.Forward())
	node.gets(produce(1).request)
	require.Error(t, trap.DropResponse())
	require.Error(t, trap.Refuse(6))
	node.send(produce(1).response)
	caller.gets(produce(1).response)
}

func TestTrapsLeaveNodesAlone(t *testing.T) {
	s := newPeers(t)
	s.Catch(kmsg.Heartbeat, 1)
	heartbeat("2", 1).goes(s.pair())
}

func TestAnUnreadableAnswerIsNoProof(t *testing.T) {
	s, commit := newLink(t), newCall("app", 1, &kmsg.EndTxnRequest{Version: 5})
	trap := s.Catch(kmsg.EndTxn, 1)
	caller, node := s.pair()
	caller.send(commit.request)
	s.caught(trap, 0)
	require.NoError(t, trap.Forward())
	node.gets(commit.request)
	node.send(frame{0, 0, 0, 5, 0, 0, 0, 1, 0})
	caller.getsNothingMore()
	require.ErrorContains(t, <-s.broken, "EndTxn response")
	_, answered := trap.Answer()
	require.False(t, answered)
}

func TestACommitIsRefusedForEachPartitionInEveryVersion(t *testing.T) {
	for _, request := range []kmsg.Request{
		&kmsg.OffsetCommitRequest{Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "t", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: 4}}}}},
		&kmsg.TxnOffsetCommitRequest{Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: "t", Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: 4}}}}},
		&kmsg.AddPartitionsToTxnRequest{Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: "t", Partitions: []int32{4}}}},
	} {
		for version := range request.MaxVersion() + 1 {
			request.SetVersion(version)
			c := newCall("app", 1, request)
			refusal, err := c.refusal(c.request, 16)
			require.NoError(t, err)
			response, err := c.decodeResponse(refusal)
			require.NoError(t, err)
			require.EqualValues(t, 16, errorCode(response))
			if topics := fieldOf(response, "Topics"); topics.Len() > 0 {
				require.EqualValues(t, 4, topics.Index(0).FieldByName("Partitions").Index(0).FieldByName("Partition").Int())
			}
		}
	}
}

func TestADroppedRequestEndsItsConnectionAndNeverArrives(t *testing.T) {
	s := newLink(t)
	trap := s.Catch(kmsg.Produce, 1)
	caller, node := s.pair()
	caller.send(produce(1).request)
	s.caught(trap, 0)
	require.False(t, trap.Overtaken())
	produce(2).goes(s.pair())
	require.True(t, trap.Overtaken())
	require.NoError(t, trap.Drop())
	caller.getsNothingMore()
	node.getsNothingMore()
}

func TestARemovedTrapAndOneForPeersHoldNoClient(t *testing.T) {
	s := newLink(t)
	s.CatchPeer(kmsg.Produce)
	s.Catch(kmsg.Produce, 1).Remove()
	produce(1).goes(s.pair())

	trap := s.Catch(kmsg.Produce, 1)
	caller, node := s.pair()
	caller.send(produce(2).request)
	s.caught(trap, 0)
	trap.Remove()
	node.gets(produce(2).request)
}
