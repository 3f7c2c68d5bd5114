package traffic

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRangesAreWhatWasAdded(t *testing.T) {
	want := []Range{{0, 1}, {63, 2}, {pageBits - 5, 2*pageBits + 10}, {5 * pageBits, pageBits}}
	var n numbers
	for _, r := range want {
		n.add(r.First, int(r.Count))
	}
	got, ok := n.ranges(len(want))
	require.True(t, ok)
	require.Equal(t, want, got)
	_, ok = n.ranges(len(want) - 1)
	require.False(t, ok)
}

func TestASourceListsWhatWasConfirmedAndBeginsAtItsFirstKey(t *testing.T) {
	source, err := NewSource(Plan{Values: NewValues(1, StampSize, 1, 0), Keys: Keys{Count: 2}, FirstKey: 99})
	require.NoError(t, err)
	defer source.Close()
	source.sent.Store(100)
	source.unconfirmed.add(0, 10)
	source.unconfirmed.add(50, 1)
	confirmed, ok := source.Confirmed(2)
	require.True(t, ok)
	require.Equal(t, []Range{{10, 40}, {51, 49}}, confirmed)
	require.Equal(t, "key-99key-100key-99", string(source.AppendKey(source.AppendKey(source.AppendKey(nil)))))
}
