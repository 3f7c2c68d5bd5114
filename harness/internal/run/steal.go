package run

import (
	"math"

	"github.com/shirou/gopsutil/v4/cpu"
)

// watchSteal measures, until share is called, how much of the CPU time that this virtual
// machine asked for its host gave to others. That is zero where the system does not tell.
func watchSteal() (share func() float64) {
	before, _ := cpu.Times(false)
	return func() float64 {
		after, _ := cpu.Times(false)
		if len(before) == 0 || len(after) == 0 {
			return 0
		}
		return stealShare(before[0], after[0])
	}
}

func stealShare(before, after cpu.TimesStat) float64 {
	busy := func(t cpu.TimesStat) float64 { return t.User + t.Nice + t.System + t.Irq + t.Softirq }
	// The counter may jump, in either direction, when a machine is moved to another host.
	stolen := after.Steal - before.Steal
	if stolen <= 0 {
		return 0
	}
	return math.Round(1000*stolen/(stolen+busy(after)-busy(before))) / 1000
}
