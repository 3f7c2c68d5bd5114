package broken

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

var huntAll = flag.Bool("hunt", false, "hunt on every broken target, as make bench-hunt does, and not only on those that need no fault")

// huntFinds has, for each defect, the kinds of finding of which a hunt must report one. There are none where the workloads cannot meet the defect.
var huntFinds = map[string]struct {
	kinds, workload string
	// quick means that any round shows it.
	quick bool
}{
	"confirms a zombie's commit":   {"two_owners lost_commit", "queue", false},
	"gives a partition two owners": {"two_owners", "queue", false},
	"forgets commits":              {"lost_commit", "queue", false},
	// One more than a delayed commit is an offset that no commit explains.
	"commits one record too far":     {"lost lost_commit", "queue", false},
	"acknowledges and drops":         {"lost", "queue", false},
	"duplicates":                     {"duplicate", "queue", false},
	"reorders":                       {"conflicting_offset", "queue", false},
	"acknowledges wrong offsets":     {"conflicting_offset", "queue", false},
	"drops keys":                     {"unsent", "queue", false},
	"ignores sequence numbers":       {"duplicate", "queue", false},
	"shows aborted records":          {"aborted_read", "transactions", true},
	"shows open transactions":        {"read_before_commit", "transactions", false},
	"aborts what it commits":         {"lost", "transactions", false},
	"confirms a fenced commit":       {"lost", "transactions", false},
	"skips a record":                 {"lost", "queue", false},
	"corrupts values":                {"unsent", "queue", true},
	"writes what it refuses":         {"rejected_read", "queue", false},
	"ignores timestamps":             {},
	"compacts away the latest value": {},
	"ignores the minimum ISR":        {},
}

func TestAHuntFindsTheDefects(t *testing.T) {
	if testing.Short() {
		t.Skip("each hunt takes seconds")
	}
	t.Parallel()
	for _, tr := range slices.Concat(onKfake, onKafka) {
		for _, d := range tr.defects {
			want, listed := huntFinds[d.name]
			require.True(t, listed, d.name)
			if want.kinds == "" || !want.quick && !*huntAll {
				continue
			}
			t.Run(d.name, func(t *testing.T) {
				t.Parallel()
				results := startKfake(t).command(t, 1, d.rewrites(), "hunt", "--workload", want.workload, "--seed", "1", "--duration", "2m", "--no-shrink")
				found := results[slices.IndexFunc(results, func(r runfolder.Result) bool { return r.Outcome == check.Fail })]
				t.Logf("found in %s: %s", found.Variant, found.Reason)
				require.True(t, slices.ContainsFunc(found.Findings, func(f check.Finding) bool { return slices.Contains(strings.Fields(want.kinds), string(f.Kind)) }), "%v", found.Findings)
			})
		}
	}
}
