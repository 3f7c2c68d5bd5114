package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
)

// The checker holds every record that it is given, so it gets a part of the ids at a time. Each part costs a pass over the history.
const partRecords, mostParts = 1 << 17, 64

// findAnomalies keeps what the checker finds beyond the counts, which decides nothing. It says so if the load was too long to check whole.
func findAnomalies(e *check.Evidence, v *check.Verdict, y *fates.Tally) (caveats []string) {
	r := y.Records
	damage := roaring.FastOr(r[fates.Lost], r[fates.Duplicated], r[fates.Reordered], r[fates.Failed], r[fates.Unknown])
	all := roaring.Or(damage, r[fates.Acked])
	if !y.HasOffsets() || all.IsEmpty() {
		return nil
	}
	var damaged, whole []uint64
	for from := uint64(all.Minimum()); from <= uint64(all.Maximum()); from += partRecords {
		if damage.IntersectsWithInterval(from, from+partRecords) {
			damaged = append(damaged, from)
		} else {
			whole = append(whole, from)
		}
	}
	parts := slices.Concat(damaged, whole)
	if len(parts) > mostParts {
		parts = parts[:mostParts]
		caveats = []string{fmt.Sprintf("The counts are of all records, but the anomaly checker saw only about %d, beginning with those near damage.", mostParts*partRecords)}
	}
	counts, sentences := map[check.Anomaly]int{}, map[check.Anomaly]string{}
	for _, from := range parts {
		found := check.Anomalies(partOf(e, int64(from)))
		for _, kind := range found.Kinds() {
			counts[kind], sentences[kind] = counts[kind]+found.Count(kind), cmp.Or(sentences[kind], found.Sentence(kind))
		}
	}
	// The checker does not see an app read its input. What nobody has read is the count of lag.
	delete(counts, check.Unseen)
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		if !slices.ContainsFunc(v.Findings, func(f check.Finding) bool { return f.Kind == kind }) {
			v.Found(kind, counts[kind], check.BlameUnknown, "%s", sentences[kind])
		}
	}
	return caveats
}

// partOf leaves out the sends and reads of all but partRecords ids.
func partOf(e *check.Evidence, from int64) *check.Evidence {
	return check.NewEvidence(func(yield func(history.Event, error) bool) {
		for event := range e.Events() {
			one, ranged := event, event.Type == history.Send || event.Type == history.Read
			if !ranged && !yield(event, nil) {
				return
			}
			if !ranged || event.Count > roaring.MaxUint32 {
				continue
			}
			one.Count, one.Strides = 0, nil
			for one.ID, one.Offset = range event.Positions() {
				if from <= one.ID && one.ID < from+partRecords && !yield(one, nil) {
					return
				}
			}
		}
	}, nil)
}
