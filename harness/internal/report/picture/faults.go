package picture

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/report/chart"
)

const mostFaults = 100

// faults shades the faults of the whole history.
func (p *painter) faults() []chart.Band { return p.faultsIn(p.all, 0, p.end) }

// faultsIn shades each fault that touches a stretch of time, from its start to its
// cure. A consumer that is killed never returns, so that is only a line. A
// network fault is one event, which has both its ends.
func (p *painter) faultsIn(e *check.Evidence, from, to time.Duration) []chart.Band {
	var bands []chart.Band
	uncured := map[string][]int{} // Indexes into bands, by victim.
	for fault := range e.Events(history.Fault, history.Exit) {
		if fault.Type == history.Exit {
			fault.Name, fault.Start = "exit of", fault.T
		}
		action := cluster.Action(fault.Name)
		if action.Restores() {
			for _, i := range uncured[fault.Actor] {
				bands[i].To = chart.Number(fault.T.Seconds())
			}
			delete(uncured, fault.Actor)
			continue
		}
		end := fault.T
		if strings.HasPrefix(fault.Actor, "broker-") && action.Lasts() {
			end = p.end
		}
		uncured[fault.Actor] = append(uncured[fault.Actor], len(bands))
		bands = append(bands, chart.Band{Label: fault.Name + " " + fault.Actor, From: chart.Number(fault.Start.Seconds()), To: chart.Number(end.Seconds())})
	}
	bands = slices.DeleteFunc(bands, func(b chart.Band) bool { return float64(b.To) < from.Seconds() || float64(b.From) > to.Seconds() })
	// A network fault is recorded when it ends, and labels are laid out from the left.
	slices.SortStableFunc(bands, func(a, b chart.Band) int { return cmp.Compare(a.From, b.From) })
	return firstOf(p, bands, mostFaults, "faults")
}
