package bench

import (
	"math"
	"slices"
)

const (
	// driftShare is the measure of how much a trial's pace changed while it was measured.
	driftShare = "drift_share"
	// steady is the largest such share that may be noise alone.
	steady = 0.25
	// leastChange is a latency, in seconds, that makes no drift however large its share.
	leastChange = 0.0003
)

// drift compares a figure's early values with its late ones. It keeps one value in every stride, which doubles as a run goes on.
type drift struct {
	values       []float64
	seen, stride int
}

func (d *drift) add(value float64) {
	const most = 512
	d.stride = max(d.stride, 1)
	if d.seen%d.stride == 0 {
		d.values = append(d.values, value)
	}
	d.seen++
	if len(d.values) == most {
		for i := range most / 2 {
			d.values[i] = d.values[2*i]
		}
		d.values, d.stride = d.values[:most/2], 2*d.stride
	}
}

// change is from the median of the first third to that of the last, as a share of the first.
func (d *drift) change() float64 {
	if len(d.values) < 2 {
		return 0
	}
	third := max(len(d.values)/3, 1)
	median := func(part []float64) float64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
	early, late := median(d.values[:third]), median(d.values[len(d.values)-third:])
	if math.Abs(late-early) < leastChange {
		return 0
	}
	return ratio(late-early, early)
}
