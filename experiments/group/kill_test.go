package group

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// killed is a history in which the victim dies at 1 s, under a session of 10 s.
func killed(takenOver, sendsTook time.Duration) *check.Evidence {
	const s = time.Second
	events := []history.Event{
		{Type: history.Timer, Name: "session.timeout.ms", Duration: 10 * s},
		{Type: history.Timer, Name: "heartbeat.interval.ms", Duration: s},
		{Type: history.Param, Name: "partitions", Count: 6},
		{Type: history.Param, Name: "consumers", Count: 3},
		{Type: history.Assign, Actor: "victim", Partitions: []int32{0, 1}},
		{T: s, Start: s, Type: history.Fault, Name: "kill", Actor: "victim"},
		{T: s + sendsTook, Start: s, Type: history.Send, Status: history.Acked, Count: records},
		{T: takenOver, Type: history.Assign, Actor: "survivor", Partitions: []int32{0, 1}},
		{T: takenOver, Type: history.Mark, Name: "taken over"},
	}
	for id := range int64(records) {
		events = append(events, history.Event{T: takenOver, Type: history.Process, Actor: "survivor", ID: id})
	}
	return completed(events)
}

func TestKillHoldsTheTakeoverToTheSession(t *testing.T) {
	outcome := func(takenOver, sendsTook time.Duration) check.Outcome {
		return check.Judge(killed(takenOver, sendsTook), judgeKill).Outcome
	}
	require.Equal(t, check.Pass, outcome(11*time.Second, time.Millisecond))
	require.Equal(t, check.Fail, outcome(2*time.Second, time.Millisecond))
	require.Equal(t, check.Fail, outcome(20*time.Second, time.Millisecond))
	require.Equal(t, check.Inconclusive, outcome(20*time.Second, 5*time.Second))
}
