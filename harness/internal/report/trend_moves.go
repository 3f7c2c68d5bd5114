package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// leastMove is the smallest change, as a share of the earlier median, that counts as a move.
const leastMove = 0.1

// move is a metric whose newest value lies outside all its earlier ones.
type move struct {
	Experiment, Metric, Cell string
	Before, Now, Change      string
	Worse                    bool
	size                     float64
}

// Moves lists the newest run's moves, the largest first. They are no verdict: compare tests for chance.
func (t trend) Moves() (moves []move) {
	earlier := map[line][]float64{}
	for i, run := range t.Runs {
		for _, m := range run.medians {
			values := earlier[m.line]
			earlier[m.line] = append(values, m.Value)
			if i < len(t.Runs)-1 || len(values) == 0 || slices.Min(values) <= m.Value && m.Value <= slices.Max(values) {
				continue
			}
			before := m.Metric
			before.Value = medianOf(values)
			if change := m.Value/before.Value - 1; before.Value != 0 && math.Abs(change) >= leastMove {
				moves = append(moves, move{
					m.experiment, m.metric, m.cell, before.String(), m.String(), fmt.Sprintf("%+.0f%%", 100*change), change > 0 == (m.Better == "lower"), math.Abs(change),
				})
			}
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.size, a.size) })
	const most = 20
	return moves[:min(len(moves), most)]
}
