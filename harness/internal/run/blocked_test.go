package run_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
)

func TestAFailedCheckBlocksOnlyWhatRestsOnIt(t *testing.T) {
	nothing := func(*lab.T) {}
	fails := func(_ *check.Evidence, v *check.Verdict) { v.Expect("x", 1, 2) }
	groups, raw := lab.Needs{Groups: true}, lab.Needs{NoClient: true}
	folder := runAll(t,
		&lab.Experiment{Name: "a/implied", Run: nothing, Judge: passes, Needs: groups},
		&lab.Experiment{Name: "a/declared", Run: nothing, Judge: passes, RestsOn: []string{"p/sound", "p/broken"}},
		&lab.Experiment{Name: "a/unblocked", Run: nothing, Judge: fails, RestsOn: []string{"p/sound", "p/not-selected"}},
		&lab.Experiment{Name: "p/broken", Run: nothing, Judge: fails, Needs: raw, Underlies: func(n lab.Needs) bool { return n.Groups }},
		&lab.Experiment{Name: "p/sound", Run: nothing, Judge: passes, Needs: raw, Underlies: func(lab.Needs) bool { return true }},
		&lab.Experiment{Name: "p/groups", Run: nothing, Judge: passes, Needs: lab.Needs{NoClient: true, Groups: true}},
	)
	var got []string
	for _, r := range folder.Results {
		got = append(got, fmt.Sprint(r.Title(), " ", r.Outcome))
	}
	require.Equal(t, []string{"a/implied (client) skip", "a/declared (client) skip", "a/unblocked (client) fail", "p/broken fail", "p/sound pass", "p/groups pass"}, got)
	require.Equal(t, "blocked by p/broken, which failed: x: expected 2, observed 1", folder.Results[0].Reason)
}
