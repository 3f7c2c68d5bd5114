package check_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

type (
	story = []history.Event
	kinds = []check.Anomaly
)

// told stamps the events a millisecond apart, and ends each transaction when it is asked to.
func told(events ...history.Event) *check.Evidence {
	for i := range events {
		events[i].T = time.Duration(i+1) * ms
		if events[i].Start == 0 {
			events[i].Start = events[i].T
		}
	}
	return evidence(events...)
}

func sent(id, offset int64) history.Event {
	return history.Event{Type: history.Send, Actor: "p", Topic: "t", ID: id, Offset: offset, Status: history.Acked}
}

func polled(id, offset int64) history.Event {
	return history.Event{Type: history.Process, Actor: "c", Group: "g", Topic: "t", ID: id, Offset: offset}
}

func endsAt(offset int64) history.Event {
	return history.Event{Type: history.ReadEnd, Name: "final", Topic: "t", Offset: offset}
}

func ends(txn, name string, status history.Status) history.Event {
	return history.Event{Type: history.Transaction, Txn: txn, Name: name, Status: status}
}

func setting(name, value string) history.Event {
	return history.Event{Type: history.Settings, Actor: "t", Settings: map[string]string{name: value}}
}

func in(txn string, e history.Event) history.Event   { e.Txn = txn; return e }
func by(actor string, e history.Event) history.Event { e.Actor = actor; return e }
func elsewhere(e history.Event) history.Event        { e.Partition = 1; return e }
func early(e history.Event) history.Event            { e.Name = "early"; return e }
func isolated(e history.Event) history.Event         { e.ReadCommitted = true; return e }
func deleting(e history.Event) history.Event         { e.Tombstone = true; return e }
func times(n int64, e history.Event) history.Event   { e.Count = n; return e }

func TestAnomalies(t *testing.T) {
	assigned := owns(history.Assign, "c", 0, 0)
	commit := func(txn string) history.Event { return ends(txn, "commit", history.Acked) }
	abort := func(txn string) history.Event { return ends(txn, "abort", history.Acked) }
	fault := func(name, actor string) history.Event {
		return history.Event{Type: history.Fault, Name: name, Actor: actor}
	}
	k := func(e history.Event) history.Event { return keyed(e, "k", 0) }
	compacted, expiring := setting("cleanup.policy", "compact"), setting("retention.bytes", "1024")

	for name, c := range map[string]struct {
		story story
		want  kinds
	}{
		"nothing happened":                         {},
		"clean, in ranges":                         {story{times(3, sent(0, 0)), times(3, read(0, 0)), endsAt(3)}, nil},
		"a hole in a range":                        {story{times(3, sent(0, 0)), read(0, 0), read(2, 2), endsAt(3)}, kinds{check.Lost}},
		"the final log is shorter":                 {story{sent(0, 0), polled(0, 0), endsAt(0)}, kinds{check.Lost}},
		"an early pass stops short":                {story{sent(0, 0), early(endsAt(0))}, kinds{check.Unseen}},
		"the final pass never ended":               {story{sent(0, 0), sent(1, 1), read(0, 0)}, kinds{check.Unseen}},
		"sent after the final pass":                {story{endsAt(0), sent(0, 0)}, kinds{check.Unseen}},
		"beyond the last stable offset":            {story{in("open", sent(0, 0)), sent(1, 1), isolated(endsAt(0))}, kinds{check.Unseen}},
		"a consumer passes what nobody saw":        {story{times(3, sent(0, 0)), assigned, polled(0, 0), polled(2, 2)}, kinds{check.Lost}},
		"a consumer that starts late proves none":  {story{times(2, sent(0, 0)), assigned, polled(1, 1)}, nil},
		"a pass omits what a later one has":        {story{times(3, sent(0, 0)), early(read(0, 0)), early(read(2, 2)), early(endsAt(3)), times(3, read(0, 0)), endsAt(3)}, kinds{check.PollSkip}},
		"truncation reuses an offset":              {story{times(3, sent(0, 0)), sent(3, 1), read(0, 0), read(3, 1), endsAt(2)}, kinds{check.Lost, check.ConflictingOffset}},
		"a consumer sees the reused offset":        {story{sent(0, 0), polled(0, 0), sent(1, 0), by("d", polled(1, 0))}, kinds{check.Lost, check.ConflictingOffset}},
		"a foreign value in a record's place":      {story{sent(0, 0), read(-1, 0), endsAt(1)}, kinds{check.Lost, check.ConflictingOffset}},
		"acknowledged at the wrong offset":         {story{sent(0, 0), read(0, 4), endsAt(5)}, kinds{check.ConflictingOffset}},
		"acks=0, stored":                           {story{times(2, sent(0, -1)), times(2, read(0, 0)), endsAt(2)}, nil},
		"acks=0, lost":                             {story{times(2, sent(0, -1)), read(0, 0), endsAt(1)}, kinds{check.Lost}},
		"acks=0, with a partition unread":          {story{topicOf(2), sent(0, -1), endsAt(0)}, kinds{check.Unseen}},
		"a retry overtaken by its successor":       {story{k(sent(1, 1)), k(sent(0, 2)), k(read(0, 0)), k(read(1, 1)), k(read(0, 2)), endsAt(3)}, kinds{check.Duplicate}},
		"a key reordered, as acknowledged":         {story{k(sent(1, 0)), k(sent(0, 1)), k(read(1, 0)), k(read(0, 1)), endsAt(2)}, kinds{check.SendBackwards, check.KeyReordered}},
		"truncation does not reorder a key":        {story{k(sent(0, 0)), k(sent(1, 1)), k(polled(0, 0)), k(polled(1, 1)), k(sent(2, 0)), by("d", k(polled(2, 0)))}, kinds{check.Lost, check.ConflictingOffset}},
		"an expired tombstone of an unknown send":  {story{compacted, assigned, k(polled(0, 0)), by("d", keyed(polled(-1, 1), "j", 0)), k(polled(2, 2))}, nil},
		"two producers have no order":              {story{by("q", k(sent(1, 0))), k(sent(0, 1)), k(read(1, 0)), k(read(0, 1)), endsAt(2)}, nil},
		"a relay keeps the numbers of its input":   {story{assigned, by("c", k(sent(1, 0))), by("c", k(sent(0, 1))), k(read(1, 0)), k(read(0, 1)), endsAt(2)}, nil},
		"a tombstone is known by its offset":       {story{deleting(k(sent(0, 0))), k(polled(-1, 0)), deleting(k(read(-1, 0))), endsAt(1)}, nil},
		"compacted away":                           {story{compacted, k(sent(0, 0)), k(sent(1, 1)), k(read(1, 1)), endsAt(2)}, nil},
		"compaction keeps the last of a key":       {story{compacted, k(sent(0, 0)), k(sent(1, 1)), k(read(0, 0)), endsAt(2)}, kinds{check.Lost}},
		"expired":                                  {story{expiring, times(2, sent(0, 0)), read(1, 1), endsAt(2)}, nil},
		"retention leaves no holes":                {story{expiring, times(3, sent(0, 0)), read(0, 0), read(2, 2), endsAt(3)}, kinds{check.Lost}},
		"unlimited retention":                      {story{setting("retention.ms", "-1"), times(2, sent(0, 0)), read(1, 1), endsAt(2)}, kinds{check.Lost}},
		"sent again after an abort":                {story{in("a", sent(0, 0)), abort("a"), in("b", sent(0, 2)), commit("b"), read(0, 0), read(0, 2), endsAt(4)}, nil},
		"both copies are visible":                  {story{in("a", sent(0, 0)), abort("a"), in("b", sent(0, 2)), commit("b"), isolated(read(0, 0)), isolated(read(0, 2)), isolated(endsAt(4))}, kinds{check.Duplicate, check.AbortedRead}},
		"an aborted copy does not stand in":        {story{in("a", sent(0, 0)), abort("a"), in("b", sent(0, 2)), commit("b"), read(0, 0), endsAt(2)}, kinds{check.Lost}},
		"a killed relay's unreported copy":         {story{assigned, fault("kill", "c"), by("d", assigned), by("d", sent(0, 1)), read(0, 0), read(0, 1), endsAt(2)}, kinds{check.Duplicate}},
		"an open transaction is read":              {story{in("a", sent(0, 0)), isolated(polled(0, 0))}, kinds{check.ReadBeforeCommit}},
		"read while the commit is under way":       {story{in("a", sent(0, 0)), ends("a", "commit", history.Unknown), isolated(polled(0, 0)), commit("a")}, nil},
		"an abort that fails after a lost commit":  {story{in("a", sent(0, 0)), ends("a", "commit", history.Unknown), ends("a", "abort", history.Rejected), isolated(polled(0, 0))}, nil},
		"half of a committed transaction":          {story{in("a", times(2, sent(0, 0))), commit("a"), isolated(read(0, 0)), isolated(endsAt(3))}, kinds{check.Lost, check.TornTransaction}},
		"half of an aborted transaction":           {story{in("a", times(2, sent(0, 0))), abort("a"), isolated(read(0, 0)), isolated(endsAt(3))}, kinds{check.AbortedRead, check.TornTransaction}},
		"a marker is late on one partition":        {story{in("a", sent(0, 0)), in("a", elsewhere(sent(1, 0))), ends("a", "commit", history.Unknown), isolated(read(0, 0)), isolated(endsAt(2)), elsewhere(isolated(endsAt(0)))}, nil},
		"interleaved with an aborted transaction":  {story{in("a", sent(0, 0)), in("b", sent(1, 1)), in("a", sent(2, 2)), commit("a"), abort("b"), times(3, read(0, 0)), endsAt(5)}, nil},
		"a cycle through a read":                   {story{in("b", sent(0, 0)), in("a", sent(1, 1)), in("a", elsewhere(sent(2, 0))), commit("a"), in("b", elsewhere(isolated(polled(2, 0)))), commit("b"), times(2, read(0, 0)), endsAt(4)}, kinds{check.WriteCycle}},
		"a member killed while paused never knows": {story{assigned, fault("pause", "c"), by("d", assigned), fault("kill", "c")}, nil},
		"a member that was resumed should know":    {story{assigned, fault("pause", "c"), fault("resume", "c"), by("d", assigned), fault("kill", "c")}, kinds{check.TwoOwners}},
	} {
		t.Run(name, func(t *testing.T) {
			found := check.Anomalies(told(c.story...))
			require.Equal(t, c.want, found.Kinds(), described(found))
		})
	}
}

func TestExpectAnomalies(t *testing.T) {
	found := check.Anomalies(told(times(9, sent(0, 0)), sent(9, 0), read(9, 0), endsAt(1)))
	require.Len(t, found.Examples(check.Lost), 5)
	judged := func(found *check.Findings, shown, tolerated kinds) (v check.Verdict) {
		v.ExpectAnomalies(found, shown, tolerated)
		return v
	}

	v := judged(found, kinds{check.Lost}, kinds{check.ConflictingOffset, check.Duplicate})
	require.Equal(t, []check.Check{{
		Kind: check.Expectation, Name: "anomalies", Label: "anomalies", Held: true, Expected: "lost (tolerating conflicting_offset, duplicate)",
		Observed: `9 lost (record 0 at offset 0 of t/0 was acknowledged at 1ms, but pass "final" did not find it); ` +
			`1 conflicting_offset (offset 0 of t/0 has both record 0 (acknowledged) and record 9 (acknowledged and read))`,
	}}, v.Checks)
	require.Equal(t, map[string]any{"anomalies": "lost"}, v.Facts)
	require.Equal(t, map[string]int64{"lost": 9, "conflicting_offset": 1}, v.Counts)

	require.False(t, judged(found, kinds{check.Lost}, nil).Checks[0].Held, "one is not predicted")
	require.False(t, judged(found, kinds{check.Duplicate}, found.Kinds()).Checks[0].Held, "one is not shown")
	v = judged(check.Anomalies(told()), nil, nil)
	require.True(t, v.Checks[0].Held)
	require.Equal(t, "none", v.Facts["anomalies"])
}

func TestACorruptCountIsAnError(t *testing.T) {
	e := told(times(math.MaxInt64, sent(0, 0)), history.Event{Type: history.End, Status: history.Completed})
	v := check.Judge(e, func(e *check.Evidence, v *check.Verdict) { v.ExpectAnomalies(check.Anomalies(e), nil, nil) })
	require.Equal(t, check.Error, v.Outcome)
	require.Contains(t, v.Reason, "too many to check")
}

func TestCorruptNumbersNeitherPanicNorVary(t *testing.T) {
	extremes := []int64{math.MinInt64, -2, -1, 0, 1, 1 << 40, math.MaxInt64 - 1, math.MaxInt64}
	for seed := range uint64(30) {
		s := simulate(seed)
		lines := s.lines()
		for range 300 {
			e := &lines[s.IntN(len(lines))]
			*pick(s, []*int64{&e.ID, &e.Offset, (*int64)(&e.T), (*int64)(&e.Start)}) = pick(s, extremes)
			e.Partition = pick(s, []int32{e.Partition, e.Partition, math.MinInt32, math.MaxInt32})
			e.Actor = pick(s, []string{e.Actor, e.Actor, ""})
		}
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(lines)/10, func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		require.Equal(t, described(check.Anomalies(evidence(lines...))), described(check.Anomalies(evidence(lines...))), "seed %d", seed)
	}
}
