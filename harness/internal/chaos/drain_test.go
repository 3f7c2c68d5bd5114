package chaos

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheCountsAreFinalOnlyAfterTheOutputHasSettled(t *testing.T) {
	behind := errors.New("behind")
	whole, short := totals{arrived: 10}, totals{arrived: 9, missing: 1}
	repeated := totals{arrived: 10, copies: 1}
	for name, c := range map[string]struct {
		judgesCopies bool
		// before is seen in each of the first ten seconds, and after from then on.
		before, after drainView
		// final is the first second in which the drain is over, or -1.
		final int
	}{
		"all arrive":                   {false, drainView{totals: short, lag: behind}, drainView{totals: whole, commits: true}, 10},
		"a loss":                       {false, drainView{totals: short, commits: true}, drainView{totals: short, commits: true}, 5},
		"a commit after a long stall":  {false, drainView{totals: short, commits: true, lag: behind}, drainView{totals: short, commits: true}, 15},
		"a first commit":               {false, drainView{totals: short, lag: behind}, drainView{totals: short, commits: true}, 15},
		"lag":                          {false, drainView{totals: short, lag: behind}, drainView{totals: short, commits: true, lag: behind}, -1},
		"the last records are missing": {false, drainView{totals: short, tailMissing: true}, drainView{totals: short, tailMissing: true}, -1},
		"no commits, and all arrive":   {false, drainView{totals: whole, lag: behind}, drainView{}, 0},
		"copies are waited for":        {true, drainView{totals: whole, commits: true}, drainView{}, 5},
		"a copy":                       {true, drainView{totals: whole, commits: true, lag: behind}, drainView{totals: repeated, lag: behind}, 15},
	} {
		watch, final := drainWatch{settle: 5 * time.Second, judgesCopies: c.judgesCopies}, -1
		for second := 0; second < 30 && final < 0; second++ {
			view := map[bool]drainView{true: c.before, false: c.after}[second < 10]
			if view.at = time.Duration(second) * time.Second; watch.over(view) == nil {
				final = second
			}
		}
		assert.Equal(t, c.final, final, name)
	}
}
