package judge

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

type events []history.Event

func (h events) evidence() *check.Evidence {
	return check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, e := range h {
			if !yield(e, nil) {
				return
			}
		}
	}, nil)
}

// sound has records 1 and 2, which a member processed and committed. In transactions, each step has one of its own.
func sound(transactions bool) (h events) {
	txn := func(name string) string {
		if !transactions {
			return ""
		}
		return name
	}
	h = events{
		{Type: history.Settings, Actor: Workload, Settings: map[string]string{"acks": "all", "enable.idempotence": "true"}},
		{Type: history.Replicas, Leader: 1, ISR: []int32{1, 2}},
		{Type: history.Assign, Actor: "a", Group: "g", Partitions: []int32{0}},
		{Type: history.Send, Actor: "p", ID: 1, Offset: 0, Status: history.Acked, Txn: txn("p/1")},
		{Type: history.Send, Actor: "p", ID: 2, Offset: 1, Status: history.Acked, Txn: txn("p/1")},
		{Type: history.Transaction, Name: "commit", Status: history.Acked, Txn: "p/1"},
		{Type: history.Process, Actor: "a", Group: "g", ID: 1, Offset: 0, Txn: txn("r/1"), ReadCommitted: transactions},
		{Type: history.Process, Actor: "a", Group: "g", ID: 2, Offset: 1, Txn: txn("r/1"), ReadCommitted: transactions},
		{Type: history.Transaction, Name: "commit", Status: history.Acked, Txn: "r/1"},
		{Type: history.Commit, Actor: "a", Group: "g", Offset: 2, Status: history.Acked},
		{Type: history.Read, Name: Final, ID: 1, Offset: 0, ReadCommitted: transactions},
		{Type: history.Read, Name: Final, ID: 2, Offset: 1, ReadCommitted: transactions},
		{Type: history.ReadEnd, Name: Final, Offset: 3, ReadCommitted: transactions},
		{Type: history.Committed, Name: Final, Group: "g", Offset: 2},
		{Type: history.End, Status: history.Completed},
	}
	return h
}

// judged gives each event a moment of its own, in order.
func (h events) judged(transactions bool) check.Verdict {
	h = slices.DeleteFunc(slices.Clone(h), func(e history.Event) bool { return e.Type == "" || e.Type == history.Transaction && !transactions })
	for i := range h {
		h[i].T = time.Duration(i+1) * time.Second
		h[i].Start = h[i].T - time.Millisecond
	}
	return check.Judge(h.evidence(), Round)
}

func TestEachRule(t *testing.T) {
	const settings, assign, secondSend, secondProcess, relayEnd, commit, secondRead, committed = 0, 2, 4, 7, 8, 9, 11, 13
	rival := history.Event{Type: history.Assign, Actor: "b", Group: "g", Partitions: []int32{0}}
	rivalsCommit := history.Event{Type: history.Commit, Actor: "b", Group: "g", Offset: 2, Status: history.Acked}
	loseSecond := func(h events) events {
		h[secondProcess], h[secondRead] = history.Event{}, history.Event{}
		return h
	}
	for name, c := range map[string]struct {
		transactions bool
		edit         func(events) events
		kind         check.Anomaly
		blame        check.Party
	}{
		"a sound queue":                     {false, func(h events) events { return h }, "", ""},
		"sound transactions":                {true, func(h events) events { return h }, "", ""},
		"a record from nobody":              {false, func(h events) events { h[secondSend] = history.Event{}; return h }, Unsent, check.BlameUnknown},
		"a changed key":                     {false, func(h events) events { h[secondRead].Key = new("k"); return h }, Unsent, check.BlameUnknown},
		"a changed value":                   {false, func(h events) events { h[secondProcess].Text = "its value differs"; return h }, Unsent, check.BlameUnknown},
		"an offset that went back":          {false, func(h events) events { h[committed].Offset = 1; return h }, LostCommit, check.BlameUnknown},
		"a commit that failed":              {false, func(h events) events { h[committed].Offset, h[commit].Status = 1, history.Unknown; return h }, "", ""},
		"a record passed over":              {false, func(h events) events { h[secondProcess] = history.Event{}; return h }, check.Lost, check.BlameUnknown},
		"offsets of an aborted transaction": {true, func(h events) events { h[relayEnd].Name = "abort"; return h }, check.Lost, check.BlameUnknown},
		"offsets of a transaction in doubt": {true, func(h events) events { h[relayEnd].Status = history.Unknown; return h }, "", ""},
		"processed in two transactions": {true, func(h events) events {
			again, end := h[secondProcess], h[relayEnd]
			again.Actor, again.Txn, end.Txn = "b", "r/2", "r/2"
			return slices.Insert(h, commit, again, end)
		}, check.Duplicate, check.BlameUnknown},
		"two owners who commit": {false, func(h events) events { return slices.Insert(h, assign+1, rival, rivalsCommit) }, check.TwoOwners, check.BlameUnknown},
		"an evicted member who believes": {false, func(h events) events {
			h[commit].Status = history.Unknown
			return slices.Insert(h, assign+1, rival, rivalsCommit)
		}, "", ""},
		"a client that is stuck": {false, func(h events) events {
			return slices.Insert(h, commit, history.Event{Type: history.Stuck, Text: "it waits"})
		}, check.Stuck, check.BlameUnknown},
		"loss with acks=1 after an election": {false, func(h events) events {
			h[settings].Settings["acks"] = "1"
			return slices.Insert(loseSecond(h), commit, history.Event{Type: history.Replicas, Leader: 2})
		}, check.Lost, check.BlameSettings},
		"loss after an unclean election": {false, func(h events) events {
			h[settings].Settings["unclean.leader.election.enable"] = "true"
			return slices.Insert(loseSecond(h), commit, history.Event{Type: history.Replicas, Leader: -1}, history.Event{Type: history.Replicas, Leader: 3, ISR: []int32{3}})
		}, check.Lost, check.BlameSettings},
		"loss with unsafe topic settings and a clean election": {false, func(h events) events {
			h[settings].Settings["unclean.leader.election.enable"], h[settings].Settings["min.insync.replicas"] = "true", "1"
			return slices.Insert(loseSecond(h), commit, history.Event{Type: history.Replicas, Leader: 2, ISR: []int32{1, 2}})
		}, check.Lost, check.BlameUnknown},
		"loss with acks=1 and no election": {false, func(h events) events { h[settings].Settings["acks"] = "1"; return loseSecond(h) }, check.Lost, check.BlameUnknown},
	} {
		v := c.edit(sound(c.transactions)).judged(c.transactions)
		if c.kind == "" {
			assert.Equal(t, check.Pass, v.Outcome, "%s: %s %v", name, v.Reason, v.Findings)
		} else if assert.Equal(t, check.Fail, v.Outcome, "%s: %s", name, v.Reason) && assert.Len(t, v.Findings, 1, name) {
			assert.Equal(t, []any{c.kind, c.blame}, []any{v.Findings[0].Kind, v.Findings[0].Blame}, name)
		}
	}
}

func TestARoundWithoutItsLastReadIsNoPass(t *testing.T) {
	h := slices.DeleteFunc(sound(false), func(e history.Event) bool { return e.Type == history.ReadEnd })
	assert.Equal(t, check.Inconclusive, h.judged(false).Outcome)

	h[len(h)-1].Status = history.Unreached
	assert.Equal(t, check.Fail, slices.Insert(h, 1, history.Event{Type: history.Stuck, Text: "it waits"}).judged(false).Outcome)
}

func TestOnlyAFaultOnItsOwnLinkExcusesACommitsLateArrival(t *testing.T) {
	for actor, lost := range map[string]int{"link-1, OffsetCommit 1": 0, "link-1 and brokers": 0, "link-2, OffsetCommit 1": 1, "link-1, ConsumerGroupHeartbeat 1": 0, "broker-1 and peers": 1} {
		h := events{
			{Type: history.Commit, Actor: "app-1/consumer-1.1", Offset: 1, Start: 1, T: 3, Status: history.Acked},
			{Type: history.Fault, Name: "disconnect", Actor: actor, Start: 2, T: 2},
			{Type: history.Commit, Actor: "app-1/consumer-1.1", Offset: 2, Start: 4, T: 5, Status: history.Acked},
			{Type: history.Committed, Offset: 1, Start: 6, T: 7},
		}
		assert.Len(t, lostCommits(h.evidence()), lost, actor)
	}
}

func TestADelayedTransactionMaySetBackEveryPartitionToItsPositionThen(t *testing.T) {
	commit := func(partition int32, offset int64, at time.Duration) history.Event {
		return history.Event{Type: history.Commit, Actor: "app-1/p", Group: "g", Txn: "t", Partition: partition, Offset: offset, Status: history.Acked, Start: at, T: at + 1}
	}
	for seen, want := range map[int64]int{9: 1, 10: 0, 12: 0, 20: 1} {
		h := events{
			commit(0, 10, 1), commit(1, 5, 10), {Type: history.Fault, Name: "disconnect", Actor: "link-1, TxnOffsetCommit 1", Start: 10, T: 10}, commit(0, 20, 20), commit(0, 30, 25),
			{Type: history.Committed, Group: "g", Offset: seen, Start: 30, T: 31},
		}
		require.Len(t, lostCommits(h.evidence()), want, "offset %d", seen)
		require.Len(t, lostCommits(slices.Delete(h, 2, 3).evidence()), 1, "offset %d, with no delay", seen)
	}
}

// Each commit takes effect within its own time, or if it failed at any later one or never. Each look sees one moment of its own time.
func TestNoCommitIsLostAtASoundCoordinator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		moment := func(from, to time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(int64(from), int64(to)).Draw(t, "moment"))
		}
		var h events
		effects := map[time.Duration]int64{}
		for i := range rapid.IntRange(1, 12).Draw(t, "commits") {
			c := history.Event{Type: history.Commit, Actor: string(rune('a' + i)), Offset: rapid.Int64Range(0, 9).Draw(t, "offset"), Start: moment(1, 80), Status: history.Acked}
			c.T = moment(c.Start, c.Start+10)
			at := moment(c.Start, c.T)
			if rapid.Bool().Draw(t, "fails") {
				c.Status, at = history.Unknown, moment(c.Start, 200)
			}
			effects[at], h = c.Offset, append(h, c)
		}
		for range 10 {
			look := history.Event{Type: history.Committed, Start: moment(1, 100), Offset: -1}
			look.T = moment(look.Start, look.Start+10)
			for at := range moment(look.Start, look.T) + 1 {
				if offset, took := effects[at]; took {
					look.Offset = offset
				}
			}
			h = append(h, look)
		}
		require.Empty(t, lostCommits(h.evidence()))

		h = append(h, history.Event{Type: history.Commit, Actor: "last", Offset: 50, Start: 300, T: 301, Status: history.Acked},
			history.Event{Type: history.Committed, Offset: 49, Start: 302, T: 303})
		require.Len(t, lostCommits(h.evidence()), 1)
	})
}
