package bench

import (
	"cmp"
	"slices"
	"time"
)

// growth tells a backlog that grows from one that is only large, or that a pause has raised for a while.
// It compares the troughs of a run's first and last thirds.
type growth struct {
	// troughs has the lowest sample of each run of samples, and stretch is the length of those runs.
	troughs       []sample
	stretch, seen int
}

type sample struct {
	at      time.Duration
	records int64
}

const mostTroughs = 256

func lower(a, b sample) sample {
	if b.records < a.records {
		return b
	}
	return a
}

func (g *growth) add(s sample) {
	g.stretch = max(g.stretch, 1)
	if g.seen == mostTroughs*g.stretch {
		for i := range mostTroughs / 2 {
			g.troughs[i] = lower(g.troughs[2*i], g.troughs[2*i+1])
		}
		g.troughs, g.stretch = g.troughs[:mostTroughs/2], 2*g.stretch
	}
	if last := len(g.troughs) - 1; g.seen%g.stretch == 0 {
		g.troughs = append(g.troughs, s)
	} else {
		g.troughs[last] = lower(g.troughs[last], s)
	}
	g.seen++
}

// rate is in records a second.
func (g *growth) rate() float64 {
	n := len(g.troughs)
	if n < 3 {
		return 0
	}
	trough := func(part []sample) int64 {
		return slices.MinFunc(part, func(a, b sample) int { return cmp.Compare(a.records, b.records) }).records
	}
	early, late := g.troughs[:n/3], g.troughs[n-n/3:]
	return ratio(float64(trough(late)-trough(early)), (late[0].at - early[0].at).Seconds())
}
