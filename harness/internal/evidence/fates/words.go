package fates

import (
	"fmt"
	"strings"
	"time"

	"kafkalab/harness/check"
)

// Describe gives examples of a count that is not zero, such as "records 5-9, 12, due from 3.1 s to 3.4 s into the load".
func (y *Tally) Describe(count string) string {
	var parts []string
	if set := y.Records[count]; set != nil && !set.IsEmpty() {
		const mostRuns = 5
		var runs []string
		for from, to := range set.Ranges() {
			if len(runs) == mostRuns {
				runs = append(runs, "and more")
				break
			}
			runs = append(runs, strings.TrimSuffix(fmt.Sprintf("%d-%d", from, to-1), fmt.Sprint("-", from)))
		}
		parts = append(parts, fmt.Sprintf("records %s, due from %.1f s to %.1f s into the load", strings.Join(runs, ", "),
			(y.Due(int64(set.Minimum()))-y.Began).Seconds(), (y.Due(int64(set.Maximum()))-y.Began).Seconds()))
	}
	if count == Lost && y.proven() && y.Counts[Lost] > 0 && !y.Direct() {
		parts = append(parts, y.whereLost())
	}
	if count == WrongTotals && y.Counts[count] > 0 {
		parts = append(parts, fmt.Sprintf("of %d keys, %d too low and %d too high", y.Keys, y.Short, y.Counts[count]-y.Short))
	}
	if count == Lost && y.ReadAndLost > 0 {
		parts = append(parts, fmt.Sprintf("the reader had seen %d of them", y.ReadAndLost))
	}
	if examples := y.Examples[count]; len(examples) > 0 {
		parts = append(parts, "such as: "+examples[0])
	}
	for _, cause := range y.CausesOf(count) {
		parts = append(parts, y.Sentence(cause))
	}
	return strings.Join(parts, "; ")
}

func (y *Tally) whereLost() string {
	switch y.LostByKafka {
	case 0:
		return "the input topic has them all, so they were lost on the way from there"
	case y.Counts[Lost]:
		return "the input topic has none of them, so Kafka lost them"
	default:
		return fmt.Sprintf("the input topic lacks %d, which Kafka lost, and has the others", y.LostByKafka)
	}
}

// LatencyTable has a heading, and a row for each fault. It is nil if there were none.
func (y *Tally) LatencyTable() (rows [][]string) {
	if len(y.Faults) == 0 {
		return nil
	}
	phases := " (" + strings.Join(Phases, " / ") + ")"
	rows = append(rows, []string{"Fault", "Victim", "Into the load", "Publish p99" + phases, "End to end p99"})
	for _, f := range y.Faults {
		when := fmt.Sprintf("%.1f s to %.1f s", (f.From - y.Began).Seconds(), (f.To - y.Began).Seconds())
		rows = append(rows, []string{f.Planned, f.Victim, when, f.spell(Publish), f.spell(EndToEnd)})
	}
	return rows
}

func (f Fault) spell(latency string) string {
	var cells []string
	for _, phase := range Phases {
		cell := "-"
		if d, measured := f.P99[P99Name(latency, phase)]; measured {
			cell = check.Metric{Value: float64(d) / float64(time.Millisecond), Unit: "ms"}.String()
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, " / ")
}
