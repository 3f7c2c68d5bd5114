package shrink

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
)

func TestShrinkingKeepsTheCausesThoughRoundsAreNotDeterministic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list []faults.Fault
		for i := range rapid.IntRange(3, 30).Draw(t, "faults") {
			list = append(list, faults.Fault{At: time.Duration(i) * time.Second, Do: faults.Pause, Who: faults.Random, For: 8 * time.Second, Line: i})
		}
		causes := rapid.SliceOfNDistinct(rapid.IntRange(0, len(list)-1), 0, 2, rapid.ID).Draw(t, "causes")
		// Every other round with the causes shows nothing.
		rounds, flaky := 0, rapid.Bool().Draw(t, "flaky")
		s := &shrinker{smallest: &scenario.Scenario{Faults: list}}
		s.suspects = func() []faults.Fault { return rapid.Permutation(s.smallest.Faults).Draw(t, "ranking") }
		s.try = func(round *scenario.Scenario) bool {
			rounds++
			for _, cause := range causes {
				if !slices.ContainsFunc(round.Faults, func(f faults.Fault) bool { return f.Line == cause && f.For >= 2*time.Second }) {
					return false
				}
			}
			return !flaky || rounds%2 == 1
		}
		s.run(func() {})
		var kept []int
		for _, f := range s.smallest.Faults {
			kept = append(kept, f.Line)
			assert.Equal(t, map[bool]time.Duration{false: 2 * time.Second, true: 8 * time.Second}[flaky], f.For)
		}
		assert.ElementsMatch(t, causes, kept)
	})
}
