package compaction

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestTombstoneExpiryFailsALogWithAKeylessRecord(t *testing.T) {
	events := []history.Event{
		{Type: history.Topic, Count: 1},
		{Type: history.Send, Status: history.Acked, Key: new("k0")},
		{Type: history.Send, Status: history.Acked, ID: 1, Offset: 1, Key: new("k9"), Tombstone: true},
		{Type: history.Process, Group: "slow", Actor: "slow-after", Key: new("k0")},
		{T: time.Minute, Type: history.Mark, Name: "gone"},
		{Type: history.Read, Name: "after"},
		{Type: history.ReadEnd, Name: "after", Offset: 2},
		{Type: history.End, Status: history.Completed},
	}
	v := check.Judge(check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}, nil), judgeTombstoneExpiry)
	require.Equal(t, check.Fail, v.Outcome, v.Reason)
	require.Contains(t, v.Checks, check.Check{Kind: check.Expectation, Name: "record 0", Expected: "a key", Observed: "none"})
}
