package replication

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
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
		return check.Judge(check.NewEvidence(func(yield func(history.Event, error) bool) {
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
		}, nil), judgeQuorumLoss).Outcome
	}
	require.Equal(t, check.Inconclusive, outcome(killed-time.Second))
	require.Equal(t, check.Fail, outcome(killed+time.Second))
}
