package replication

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/latency"
)

func TestAReplicaThatLeftBeforeTheKillIsNotBlamedOnIt(t *testing.T) {
	const killed = 2 * time.Second
	outcome := func(left time.Duration) check.Outcome {
		events := []history.Event{
			{Type: history.Topic, Count: 1},
			{Type: history.Replicas, Leader: 2, ISR: []int32{1, 2, 3}},
			{T: left, Type: history.Replicas, Leader: 2, ISR: []int32{2, 3}},
			{T: killed, Start: killed, Type: history.Fault, Name: "kill"},
			{T: killed, Start: killed, Type: history.Fault, Name: "kill"},
			{T: killed, Type: history.Mark, Name: "quorum lost"},
			{T: 10 * time.Second, Type: history.Mark, Name: "healing"},
			{T: 20 * time.Second, Type: history.Mark, Name: "recovered"},
			{Type: history.Send, Case: "control", Status: history.Acked},
			{Type: history.ReadEnd, Name: "outage"},
			{Type: history.ReadEnd, Name: "final"},
			{Type: history.End, Status: history.Completed},
		}
		return check.Judge(evidenceOf(events, nil), judgeQuorumLoss).Outcome
	}
	require.Equal(t, check.Inconclusive, outcome(killed-time.Second))
	require.Equal(t, check.Fail, outcome(killed+time.Second))
}

func TestADistantBrokerIsNotBlamedForWhatTheLingerCannotHide(t *testing.T) {
	const ms = time.Millisecond
	outcome := func(trip, replication, afterLinger time.Duration) check.Outcome {
		events, latencies := []history.Event{{Type: history.End, Status: history.Completed}}, map[string]*latency.Histogram{}
		for _, s := range ackSettings {
			took := trip + s.linger
			if s.acks == client.AcksAll && s.linger == 0 {
				took += replication
			} else if s.acks == client.AcksAll {
				took += afterLinger
			}
			latencies[s.String()] = latency.New()
			for range timedSends {
				latencies[s.String()].Record(took)
				events = append(events, history.Event{Type: history.Send, Case: s.String(), Status: history.Acked, T: took})
			}
		}
		return check.Judge(evidenceOf(events, latencies), expectCost).Outcome
	}
	require.Equal(t, check.Pass, outcome(ms, ms, ms))
	require.Equal(t, check.Fail, outcome(ms, ms, 5*ms))
	require.Equal(t, check.Inconclusive, outcome(20*ms, 20*ms, 20*ms))
}

func evidenceOf(events []history.Event, latencies map[string]*latency.Histogram) *check.Evidence {
	return check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}, latencies)
}
