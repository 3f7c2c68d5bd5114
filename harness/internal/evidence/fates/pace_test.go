package fates

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNoRecordFallsDueInAGapAndAllWithinTheirTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tenths := func(name string) time.Duration {
			return time.Duration(rapid.IntRange(1, 300).Draw(t, name)) * 100 * time.Millisecond
		}
		p, duration := Pace{float64(rapid.IntRange(1, 1000).Draw(t, "rate")), Idle{tenths("every"), tenths("for")}}, tenths("duration")
		records := p.Within(duration)
		require.Less(t, p.Due(records-1), duration)
		require.GreaterOrEqual(t, p.Due(records)+time.Microsecond+p.Idle.For, duration)
		require.Less(t, p.Due(rapid.Int64Range(0, records).Draw(t, "record"))%(p.Idle.Every+p.Idle.For), p.Idle.Every)
		require.Equal(t, p.Idle, idleIn(p.Idle.Settings()))
	})
}
