package run

import (
	"testing"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/stretchr/testify/require"
)

func TestStealIsAShareOfTheTimeThatWasAskedFor(t *testing.T) {
	before := cpu.TimesStat{User: 10, System: 5, Idle: 100, Steal: 2}
	require.InDelta(t, 0.25, stealShare(before, cpu.TimesStat{User: 12, System: 6, Idle: 900, Steal: 3}), 1e-9)
	require.Zero(t, stealShare(before, before))
	require.Zero(t, stealShare(before, cpu.TimesStat{User: 12, System: 6, Steal: 1}))
}
