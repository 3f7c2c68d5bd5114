package check_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestDelivery(t *testing.T) {
	t.Run("clean", func(t *testing.T) {
		d := check.Delivery(evidence(acked(0), acked(1), processed("a", 0, ms), processed("b", 1, ms)))
		require.Empty(t, d.Lost())
		require.Empty(t, d.Duplicated())
		require.Equal(t, []string{"a", "b"}, d.Workers())
		require.EqualValues(t, 1, d.FirstOffset("b"))
	})
	t.Run("violating", func(t *testing.T) {
		d := check.Delivery(evidence(acked(0), acked(1), processed("a", 0, ms), processed("b", 0, ms)))
		require.Equal(t, check.Numbers{1}, d.Lost())
		require.Equal(t, check.Numbers{0}, d.Duplicated())
	})
	t.Run("insufficient: only an acknowledged record can be lost", func(t *testing.T) {
		d := check.Delivery(evidence(failed(0, history.Unknown), failed(1, history.Rejected)))
		require.Empty(t, d.Lost())
		require.EqualValues(t, -1, d.FirstOffset("a"))
		require.Zero(t, d.Elapsed())
	})
	t.Run("a record stays acknowledged if sending it again fails", func(t *testing.T) {
		require.Equal(t, check.Numbers{0}, check.Delivery(evidence(acked(0), failed(0, history.Unknown))).Lost())
	})
	t.Run("a kind that was not found has no sentence", func(t *testing.T) {
		require.Empty(t, check.Anomalies(evidence(acked(0))).Sentence(check.Duplicate))
	})
	t.Run("a consumer may be quicker than the acknowledgement", func(t *testing.T) {
		require.Empty(t, check.Delivery(evidence(processed("a", 0, ms), acked(0))).Lost())
	})
	t.Run("another topic's record is another record", func(t *testing.T) {
		other := processed("a", 0, ms)
		other.Topic = "other"
		require.Equal(t, check.Numbers{0}, check.Delivery(evidence(acked(0), other)).Lost())
	})
}

func TestDeliveryFindsExactlyWhatWasPlanted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		sends := acked(0)
		sends.Count = 1 + random.Int64N(50)
		events := []history.Event{sends}
		var lost, duplicated check.Numbers
		for id := range sends.Count {
			times := random.IntN(4)
			for range times {
				events = append(events, processed("a", id, ms))
			}
			if times == 0 {
				lost = append(lost, id)
			} else if times > 1 {
				duplicated = append(duplicated, id)
			}
		}
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		d := check.Delivery(evidence(events...))
		require.Equal(t, lost, d.Lost())
		require.Equal(t, duplicated, d.Duplicated())
	}
}

func TestWaitsCountFirstDeliveriesOnly(t *testing.T) {
	d := check.Delivery(evidence(due(acked(0), 10*ms), processed("b", 0, time.Minute), processed("a", 0, 30*ms)))
	require.InDelta(t, 20*ms, d.Waits().Max(), float64(ms)/10)
	require.Equal(t, 20*ms, d.Elapsed())
	require.Zero(t, d.Waits(1).Count())
}

func TestLongestPause(t *testing.T) {
	d := check.Delivery(evidence(
		due(acked(0), 0), processed("a", 0, 10*ms),
		// Nothing waits for five seconds, which is no pause.
		due(acked(1), 5000*ms), processed("a", 1, 5010*ms),
		// Partition 1 stalls for 900 ms, while partition 0 goes on.
		due(keyed(acked(2), "k", 1), 5000*ms), processed("b", 2, 5900*ms),
		due(acked(3), 5490*ms), processed("a", 3, 5500*ms),
	))
	require.Equal(t, 10*ms, d.LongestPause(0))
	require.Equal(t, 900*ms, d.LongestPause(1))
	require.Equal(t, 490*ms, d.LongestPause())
	require.Zero(t, d.LongestPause(2))
}

func TestLastCommitLeavesOutRefusals(t *testing.T) {
	e := evidence(
		history.Event{Type: history.Commit, Actor: "a", Offset: 10},
		history.Event{Type: history.Commit, Actor: "a", Offset: 20, Error: "REBALANCE_IN_PROGRESS"})
	require.EqualValues(t, 10, check.LastCommit(e, "a"))
	require.EqualValues(t, -1, check.LastCommit(e, "b"))
}

func TestSends(t *testing.T) {
	t.Run("clean", func(t *testing.T) {
		bulk := history.Event{Type: history.Send, Status: history.Acked, Count: 500, Start: time.Second, T: 1500 * ms}
		s := check.Sends(evidence(bulk))
		require.Zero(t, s.Failed())
		require.InDelta(t, 1000, s.Rate(), 0.01)
	})
	t.Run("violating: failures are never throughput", func(t *testing.T) {
		s := check.Sends(evidence(
			history.Event{Type: history.Send, Status: history.Rejected, Code: 19, T: 8 * ms},
			history.Event{Type: history.Send, Status: history.Unknown, TimedOut: true, T: 5 * time.Second}))
		require.Equal(t, check.SendSummary{Rejected: 1, Unknown: 1, TimedOut: 1, Code: 19, Slowest: 5 * time.Second, Elapsed: 5 * time.Second}, s)
		require.Zero(t, s.Rate())
	})
	t.Run("insufficient", func(t *testing.T) { require.Zero(t, check.Sends(evidence()).Rate()) })
}

func TestNumbers(t *testing.T) {
	require.Equal(t, "none", check.Numbers{}.String())
	require.Equal(t, "1-3, 7", check.Numbers{7, 3, 1, 2, 2}.String())
	require.Equal(t, "0, 2, 4, 6, 8, 10, 12, 14, 16, 18, and 2 more", check.Numbers{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22}.String())
}

func TestLongestOutage(t *testing.T) {
	ended := func(send history.Event, from, to time.Duration) history.Event {
		send.Start, send.T = from, to
		return send
	}
	// Nothing is due for nine seconds, which is no outage.
	calm := []history.Event{ended(acked(0), 0, 10*ms), ended(acked(1), 9000*ms, 9020*ms)}
	require.Equal(t, 20*ms, check.LongestOutage(evidence(calm...)))
	require.Equal(t, 480*ms, check.LongestOutage(evidence(append(calm, ended(acked(2), 9010*ms, 9500*ms))...)))
	require.Equal(t, 700*ms, check.LongestOutage(evidence(ended(failed(0, history.Unknown), 0, 700*ms))))
	require.Zero(t, check.LongestOutage(evidence()))
}

func TestOvertakenComparesFirstDeliveriesOfOneKey(t *testing.T) {
	of := func(key string, id int64, at time.Duration) history.Event {
		return keyed(processed("a", id, at), key, 0)
	}
	require.Empty(t, check.Overtaken(evidence(of("k", 1, 20*ms), of("k", 0, 10*ms), of("other", 9, 0), of("k", 0, 30*ms))))
	require.Equal(t, check.Numbers{0, 1}, check.Overtaken(evidence(of("k", 2, 10*ms), of("k", 1, 20*ms), of("k", 0, 30*ms))))
	require.Empty(t, check.Overtaken(evidence(processed("a", 1, 10*ms), processed("a", 0, 20*ms))), "records with no key have no order")
}
