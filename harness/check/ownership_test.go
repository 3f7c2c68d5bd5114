package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

func TestOwnership(t *testing.T) {
	first := owns(history.Assign, "a", 10*ms, 0, 1)

	t.Run("clean, though the lines arrive out of order", func(t *testing.T) {
		owners := check.Ownership(evidence(first, owns(history.Assign, "b", 50*ms, 1), owns(history.Revoke, "a", 20*ms, 1)))
		require.Empty(t, owners.TwoOwners())
		require.Equal(t, map[string][]int32{"a": {0}, "b": {1}}, owners.At(60*ms))
		require.Equal(t, []int32{1}, owners.Interrupted(0, 60*ms))
		require.Equal(t, 30*ms, owners.LongestUnowned(0, 60*ms))
	})
	t.Run("violating", func(t *testing.T) {
		owners := check.Ownership(evidence(first, owns(history.Assign, "b", 20*ms, 1), owns(history.Revoke, "a", 30*ms, 1)))
		require.Equal(t, []string{"b got partition 1 at 20ms, while a still had it"}, owners.TwoOwners())
	})
	t.Run("insufficient: an evicted member did not know when it stopped owning", func(t *testing.T) {
		owners := check.Ownership(evidence(first, owns(history.Assign, "b", 20*ms, 1), owns(history.Lose, "a", 30*ms, 0, 1)))
		require.Empty(t, owners.TwoOwners())
		require.Equal(t, 2, owners.Evictions())
	})
	t.Run("a loss while closing is no eviction if a rebalance explains it", func(t *testing.T) {
		closing := owns(history.Lose, "a", 30*ms, 0, 1)
		closing.Name = "closing"
		require.Zero(t, check.Ownership(evidence(first, closing, owns(history.Assign, "b", 40*ms, 0, 1))).Evictions())
		overtaken := check.Ownership(evidence(first, owns(history.Assign, "b", 20*ms, 1), closing))
		require.Equal(t, 1, overtaken.Evictions())
		require.Empty(t, overtaken.TwoOwners())
		require.Equal(t, 2, check.Ownership(evidence(first, closing)).Evictions(), "nobody else could have begun a rebalance")
		require.Equal(t, 2, check.Ownership(evidence(first, owns(history.Lose, "a", 30*ms, 0, 1), owns(history.Assign, "b", 40*ms, 0, 1))).Evictions(), "it was not closing")
	})
	t.Run("a kill ends ownership, and a pause does not", func(t *testing.T) {
		after := func(action string) check.Tenures {
			return check.Ownership(evidence(first, history.Event{Type: history.Fault, Name: action, Actor: "a", Start: 20 * ms, T: 21 * ms},
				owns(history.Assign, "b", 90*ms, 0)))
		}
		require.Empty(t, after("kill").TwoOwners())
		require.Equal(t, check.Forever, after("kill").LongestUnowned(0, 90*ms), "nobody took partition 1")
		require.Len(t, after("pause").TwoOwners(), 1)
	})
	t.Run("two groups may own one partition", func(t *testing.T) {
		other := owns(history.Assign, "b", 20*ms, 0)
		other.Group = "another"
		require.Empty(t, check.Ownership(evidence(first, other)).TwoOwners())
	})
}

func TestMovedLeavesOutWhatCameBackOrHasNoOwner(t *testing.T) {
	owners := check.Ownership(evidence(
		owns(history.Assign, "a", 10*ms, 0, 1, 2), owns(history.Revoke, "a", 20*ms, 0, 1, 2),
		owns(history.Assign, "a", 30*ms, 0), owns(history.Assign, "b", 30*ms, 1)))
	require.Len(t, owners.Interrupted(15*ms, 40*ms), 3)
	require.Equal(t, 1, owners.Moved(15*ms, 40*ms))
	require.Zero(t, owners.Moved(0, 40*ms))
}
