package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestLog(t *testing.T) {
	t.Run("clean, with a gap in the offsets", func(t *testing.T) {
		log := check.Log(evidence(topicOf(1), acked(0), acked(5), keyed(read(0, 0), "k", 0), keyed(read(5, 5), "k", 0), readEnd(0)), "final")
		require.True(t, log.Complete)
		require.True(t, log.InSendOrder())
		require.Empty(t, log.Lost())
		require.Empty(t, log.Duplicated())
		require.Empty(t, log.Misplaced())
		require.Empty(t, log.Reordered())
	})
	t.Run("violating", func(t *testing.T) {
		log := check.Log(evidence(topicOf(1), acked(0), acked(1), acked(2), acked(3), failed(4, history.Rejected),
			keyed(read(1, 0), "k", 0), keyed(read(0, 1), "k", 0), read(2, 2), read(2, 3), read(4, 4), readEnd(0)), "final")
		require.Equal(t, check.Numbers{3}, log.Lost())
		require.Equal(t, check.Numbers{2}, log.Duplicated())
		require.Equal(t, check.Numbers{0, 1}, log.Misplaced())
		require.Equal(t, check.Numbers{4}, log.Present(history.Rejected))
		require.Equal(t, []string{`key "k" in partition 0: record 0 at offset 1 stands behind record 1 at offset 0`}, log.Reordered())
		require.False(t, log.InSendOrder())
	})
	t.Run("keys that were changed, dropped or made up", func(t *testing.T) {
		log := check.Log(evidence(topicOf(1), keyed(acked(0), "k", 0), keyed(acked(1), "k", 0), keyed(acked(2), "", 0), acked(3), acked(4),
			keyed(read(0, 0), "k", 0), keyed(read(1, 1), "j", 0), read(2, 2), keyed(read(3, 3), "", 0), read(4, 4), readEnd(0)), "final")
		require.Equal(t, check.Numbers{1, 2, 3}, log.Rekeyed())
	})
	t.Run("insufficient", func(t *testing.T) {
		require.False(t, check.Log(evidence(), "final").Complete)
		require.False(t, check.Log(evidence(topicOf(2), acked(0), readEnd(0)), "final").Complete)
		require.True(t, check.Log(evidence(topicOf(2), acked(0), readEnd(0), readEnd(1)), "final").Complete)
		require.False(t, check.Log(evidence(topicOf(1), readEnd(0)), "another pass").Complete)
	})
	t.Run("a second copy is not a reordering", func(t *testing.T) {
		log := check.Log(evidence(keyed(read(0, 0), "k", 0), keyed(read(1, 1), "k", 0), keyed(read(0, 2), "k", 0)), "final")
		require.Empty(t, log.Reordered())
	})
	t.Run("what is sent or added after the pass does not count against it", func(t *testing.T) {
		log := check.Log(evidence(topicOf(1), readEnd(0), topicOf(2), acked(0)), "final")
		require.True(t, log.Complete)
		require.Empty(t, log.Lost())
	})
	t.Run("a tombstone is known by its offset", func(t *testing.T) {
		sent, found := acked(7), read(-1, 7)
		sent.Tombstone, found.Tombstone = true, true
		require.Empty(t, check.Log(evidence(sent, found, readEnd(0)), "final").Lost())
	})
	t.Run("ranges unfold", func(t *testing.T) {
		sent, found := acked(0), read(0, 0)
		sent.Count, found.Count = 10, 8
		require.Equal(t, check.Numbers{8, 9}, check.Log(evidence(sent, found, readEnd(0)), "final").Lost())
	})
}

func TestPlacement(t *testing.T) {
	clean := check.Placement(evidence(keyed(acked(0), "a", 1), keyed(acked(1), "a", 1), keyed(acked(2), "", 2), acked(3)))
	require.Empty(t, clean.Split())
	require.Equal(t, 2, clean.PartitionsUsed())
	require.Equal(t, []int32{2}, clean.Of(""))
	require.Equal(t, []int32{0}, clean.OfKeyless())

	violating := check.Placement(evidence(keyed(acked(0), "a", 1), keyed(acked(1), "a", 0)))
	require.Equal(t, []string{`key "a" is on partitions [0 1]`}, violating.Split())
	require.Equal(t, 1, clean.Mismatches(violating))

	insufficient := check.Placement(evidence(keyed(failed(0, history.Unknown), "a", 5)))
	require.Zero(t, insufficient.Keys())
	require.Zero(t, clean.Mismatches(insufficient))
}

func TestReplication(t *testing.T) {
	states := check.Replication(evidence(
		history.Event{Type: history.Replicas, T: 1 * ms, Leader: 1, ISR: []int32{1, 2, 3}},
		history.Event{Type: history.Replicas, T: 50 * ms, Leader: -1, ISR: []int32{2}},
		history.Event{Type: history.Replicas, T: 90 * ms, Leader: 2, ISR: []int32{2, 3}}))

	clean := states.Between(10*ms, 40*ms)
	require.Equal(t, 3, clean.SmallestISR(), "the state from before the window is still in force")
	require.Equal(t, 1, clean.Leaders())

	require.Equal(t, 1, states.SmallestISR())
	require.Equal(t, 2, states.Leaders())
	at, seen := states.FirstWithISR(2)
	require.True(t, seen)
	require.Equal(t, 90*ms, at)

	insufficient := check.Replication(evidence())
	_, seen = insufficient.FirstWithISR(2)
	require.False(t, seen)
	require.Equal(t, -1, insufficient.SmallestISR())

	require.Zero(t, check.Controllers(evidence()))
	require.Equal(t, 2, check.Controllers(evidence(history.Event{Type: history.Controller, Leader: 1}, history.Event{Type: history.Controller, Leader: 3})))
}
