package group

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// lagging is a history in which one consumer does 20 ms of work a record for 4 s, and then four do the work given.
func lagging(work, sendsTake time.Duration) *check.Evidence {
	const ms, scaled, end = time.Millisecond, 4 * time.Second, 12 * time.Second
	events := []history.Event{
		{Type: history.Param, Name: "partitions", Count: 4},
		{Type: history.Param, Name: "work_ms", Count: 20},
		{Type: history.Mark, Name: "overloaded"},
		{T: scaled, Type: history.Mark, Name: "scaling"},
		{T: scaled, Type: history.Mark, Name: "scaled"},
		{T: end, Type: history.Mark, Name: "caught up"},
	}
	busyUntil := [4]time.Duration{scaled, scaled, scaled, scaled}
	for id := range int64(end / (10 * ms)) {
		p, due := int32(id%4), time.Duration(id)*10*ms
		done := sendsTake + time.Duration(id+1)*20*ms
		if done > scaled {
			done = max(busyUntil[p], due+sendsTake) + work
			busyUntil[p] = done
		}
		events = append(events,
			history.Event{Start: due, T: due + sendsTake, Type: history.Send, Status: history.Acked, Partition: p, ID: id},
			history.Event{T: done, Type: history.Process, Partition: p, ID: id})
	}
	return completed(events)
}

func TestLagMustDrainAsPredictedHoweverLongSendsTake(t *testing.T) {
	for _, sendsTake := range []time.Duration{time.Millisecond, 60 * time.Millisecond} {
		sound := check.Judge(lagging(20*time.Millisecond, sendsTake), judgeLag)
		require.Equal(t, check.Pass, sound.Outcome, sound.Reason)
		slow := check.Judge(lagging(35*time.Millisecond, sendsTake), judgeLag)
		require.Equal(t, check.Fail, slow.Outcome, slow.Reason)
	}
}
