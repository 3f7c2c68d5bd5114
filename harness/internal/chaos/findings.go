package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
)

// findDamage gives a finding for each count of damage. What the scenario allows for, with a limit above zero, is planned.
func findDamage(e *check.Evidence, v *check.Verdict, y *fates.Tally) {
	hasApp := e.Actor(appActor).Count(history.Settings) > 0
	for _, damage := range []struct {
		count, what string
		kind        check.Anomaly
	}{
		{fates.Lost, "never arrived, though acknowledged", check.Lost},
		{fates.Duplicated, "arrived again", check.Duplicate},
		{fates.Reordered, "arrived behind a later one with the same key", check.KeyReordered},
	} {
		n, blame, keep := y.Counts[damage.count], check.BlameUnknown, v.Found
		if n == 0 || y.Word(damage.count) == fates.Lag {
			continue
		}
		if damage.count == fates.Lost && y.ReadAndLost > 0 {
			damage.what = "went missing, though acknowledged"
		}
		near := faultsNear(y, damage.count)
		// The input has them, and the app's group has committed past them. But a broker's fault may have taken them from an output topic.
		onBroker := func(f fates.Fault) bool { return e.Case(f.Case).Where(isOnBroker).Count(history.Fault) > 0 }
		if damage.count == fates.Lost && hasApp && y.LostByKafka == 0 && e.Count(history.Exit) == 0 && (!y.HasOffsets() || !slices.ContainsFunc(near, onBroker)) {
			blame = check.BlameApp
		}
		if party, explained := y.Blame(damage.count); explained {
			blame = party
		}
		records, more := int(y.Records[damage.count].GetCardinality()), ""
		if n > records {
			more = fmt.Sprintf(", %d times in all", n)
		}
		if allows(y, damage.count) {
			keep, more = v.Shown, more+", as the scenario allows"
		}
		keep(damage.kind, records, blame, "%s, %s %s%s: %s.", around(near, y.Began), english.Plural(records, "record", ""), damage.what, more, y.Describe(damage.count))
	}
}

// findWrongTotals counts keys. It blames the app only for a state that was seen to be lost: Kafka may lose or repeat a record too.
func findWrongTotals(e *check.Evidence, v *check.Verdict, y *fates.Tally) {
	wrong, keep := y.Counts[fates.WrongTotals], v.Found
	if allows(y, fates.WrongTotals) {
		keep = v.Shown
	}
	kind, blame := check.Duplicate, check.BlameUnknown
	if y.Short > 0 {
		kind = check.Lost
	}
	if len(y.CausesOf(fates.WrongTotals)) > 0 && y.LostByKafka == 0 && e.Count(history.Exit) == 0 {
		blame = check.BlameApp
	}
	keep(kind, wrong, blame, "%s ended with a wrong total: %s.", english.Plural(wrong, "key", ""), y.Describe(fates.WrongTotals))
}

// allows says whether the scenario expects a count to be as high as it is.
func allows(y *fates.Tally, count string) bool {
	return slices.ContainsFunc(y.Limits, func(limit history.Event) bool { return limit.Name == count && float64(y.Counts[count]) <= limit.Value })
}

func isOnBroker(e history.Event) bool { return strings.Contains(e.Actor, "broker-") }

// faultsNear lists the faults that were near when a count's records fell due.
func faultsNear(y *fates.Tally, count string) (near []fates.Fault) {
	for _, f := range y.Faults {
		for from, to := range y.Records[count].Ranges() {
			if f.Victim != fates.Nobody && y.Due(int64(from)) <= f.To+fates.Margin && f.From-fates.Margin <= y.Due(int64(to)) {
				near = append(near, f)
				break
			}
		}
	}
	return near
}

func around(faults []fates.Fault, began time.Duration) string {
	const mostNamed = 3
	var near []string
	for _, f := range faults {
		near = append(near, fmt.Sprintf("%s at %.1f s", f.Planned, (f.From-began).Seconds()))
	}
	switch {
	case len(near) == 0:
		return "With no fault near"
	case len(near) > mostNamed:
		return fmt.Sprintf("Around %s and %d more faults", strings.Join(near[:mostNamed], ", "), len(near)-mostNamed)
	default:
		return "Around " + english.WordSeries(near, "and")
	}
}
