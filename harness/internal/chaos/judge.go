package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
)

// judge holds the run to what its scenario expects, and to nothing else.
func judge(e *check.Evidence, v *check.Verdict) {
	y := fates.Count(e)
	v.Given("the load ran to its end", y.Drained, true)
	if y.Began == 0 {
		return
	}
	v.GivenAtLeast("acknowledged records", y.Counts[fates.Acked], 1)
	if y.Drained {
		v.GivenThat("the readers caught up", y.Unproven == "", "no lag", cmp.Or(y.Unproven, "no lag"))
		if !y.NoIDs {
			v.GivenAtLeast("records that arrived", y.Counts[fates.Arrived], 1)
		}
	}
	missed := len(slices.DeleteFunc(slices.Clone(y.Faults), func(f fates.Fault) bool { return f.Victim != fates.Nobody }))
	if missed > 0 {
		v.GivenAtLeast("faults that struck", len(y.Faults)-missed, 1)
		y.Caveats = append(y.Caveats, fmt.Sprintf("%d of the %d faults missed: what they waited for, with `when`, did not come before the load ended.", missed, len(y.Faults)))
	}
	if ended, ran := e.First(history.Check, ""); ran {
		observed := "a pass"
		if ended.Code != 0 {
			observed = "a fail: " + cmp.Or(ended.Text, "it printed nothing")
		}
		v.ExpectThat("check", ended.Code == 0, "a pass", observed)
	}
	durations := measure(e, v, y)

	var judged []string
	for _, limit := range y.Limits {
		judged = append(judged, limit.Name)
		if d, measured := durations[limit.Name]; measured {
			most := fates.Seconds(limit.Value)
			v.ExpectThat(limit.Name, d <= most, fmt.Sprint("at most ", most), d)
		} else if slices.Contains(fates.Counts, limit.Name) && y.Word(limit.Name) != fates.Lag && (limit.Name != fates.WrongTotals || y.Keys > 0) {
			expectAtMost(v, y, limit.Name, int(limit.Value))
		}
	}
	findDamage(e, v, y)
	findWrongTotals(e, v, y)
	v.Reason = strings.Join(slices.Concat(unjudged(y, judged), y.Caveats, findAnomalies(e, v, y)), " ")
}

// expectAtMost makes an invariant of a count, which can only grow: lag elsewhere does not excuse it.
func expectAtMost(v *check.Verdict, y *fates.Tally, count string, most int) {
	c := check.Check{Kind: check.Invariant, Name: count, Expected: "0", Observed: fmt.Sprint(y.Counts[count]), Held: y.Counts[count] <= most}
	if most > 0 {
		c.Expected = fmt.Sprint("at most ", most)
	} else {
		v.Fact("any_"+count, y.Counts[count] > 0)
	}
	if examples := y.Describe(count); examples != "" {
		c.Observed += " (" + examples + ")"
	}
	v.Checks = append(v.Checks, c)
}

// measure keeps the counts and metrics, and returns the durations that a scenario may expect.
func measure(e *check.Evidence, v *check.Verdict, y *fates.Tally) map[string]time.Duration {
	for _, name := range append([]string{fates.Acked, fates.Arrived}, fates.Counts...) {
		if isCounted(e, y, name) {
			v.Count(y.Word(name), y.Counts[name])
		}
	}
	if y.Counts[fates.Exempt] > 0 {
		v.Count(fates.Exempt, y.Counts[fates.Exempt])
	}
	durations := map[string]time.Duration{}
	for _, latency := range []string{fates.Publish, fates.EndToEnd} {
		if h := e.Optional().Latency(latency); h.Count() > 0 {
			durations[latency+"_p50"], durations[latency+"_p99"] = h.Percentile(50), h.Percentile(99)
		}
	}
	if e.Optional().Latency(fates.EndToEnd).Count() > 0 {
		durations[fates.LongestOutage] = y.Outage
	}
	for name, d := range durations {
		v.Duration(name, d)
	}
	for _, f := range y.Faults {
		for name, d := range f.P99 {
			v.Duration(f.Case+"."+name, d)
		}
	}
	return durations
}

// isCounted is false for what this scenario cannot see, where a zero would say too much.
func isCounted(e *check.Evidence, y *fates.Tally, name string) bool {
	switch name {
	case fates.LostCommits:
		return e.Actor(appActor).Count(history.Settings) == 0
	case fates.WrongTotals:
		return y.Keys > 0
	case fates.Arrived, fates.Duplicated, fates.Reordered:
		return !y.NoIDs
	case fates.Lost:
		return !y.NoIDs || !y.Direct() && y.Unproven == ""
	}
	return true
}

// unjudged tells of the anomalies that the scenario did not ask about.
func unjudged(y *fates.Tally, judged []string) (sentences []string) {
	for _, count := range fates.Counts {
		if y.Counts[count] > 0 && !slices.Contains(judged, count) {
			sentences = append(sentences, fmt.Sprintf("Not judged: %d %s (%s).", y.Counts[count], count, y.Describe(count)))
		}
	}
	if kept := roaring.And(y.Records[fates.Exempt], y.Records[fates.Arrived]); !kept.IsEmpty() {
		sentences = append(sentences, fmt.Sprintf("Not judged: %d came out that were not meant to, such as record %d.", kept.GetCardinality(), kept.Minimum()))
	}
	return sentences
}
