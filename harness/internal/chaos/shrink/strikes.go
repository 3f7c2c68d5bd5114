package shrink

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
)

// Strike is what became of one of a round's faults.
type Strike struct {
	faults.Fault
	// Hit is false if it missed. From and to span its effects, on the history's clock.
	Hit      bool
	from, to time.Duration
	States   []string
}

// Strikes is in the order of the round's faults.
func Strikes(p Played, evidence *check.Evidence) []Strike {
	strikes, byCase := make([]Strike, len(p.Faults)), map[string]*Strike{}
	for i, f := range p.Faults {
		strikes[i].Fault, byCase[fates.FaultCase(i)] = f, &strikes[i]
	}
	for e := range evidence.Events(history.Fault, history.Scheduled) {
		switch s := byCase[e.Case]; {
		case s == nil:
		case e.Type == history.Scheduled:
			if s.States = strings.Fields(e.Text); !s.Hit {
				s.from, s.to = e.Start, e.T
			}
		case e.Name == "heal" && !s.Hit, e.Count == 0 && (e.Name == "cut" || e.Name == "delay"):
		case s.Hit:
			s.to = max(s.to, e.T)
		default:
			s.Hit, s.from, s.to = true, e.Start, e.T
		}
	}
	return strikes
}

// suspects ranks the faults that struck by how near they were to a moment. One that began well after it comes last.
func suspects(strikes []Strike, moment time.Duration) (ranked []faults.Fault) {
	const laterWeighs = 3
	distance := func(s Strike) time.Duration { return max(moment-s.to, laterWeighs*(s.from-moment), 0) }
	// A move of partitions counts as missed if it was not seen to end, and may still have begun.
	strikes = slices.DeleteFunc(strikes, func(s Strike) bool { return !s.Hit && s.Who != "" })
	slices.SortStableFunc(strikes, func(a, b Strike) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.to-a.from, b.to-b.from))
	})
	for _, s := range strikes {
		ranked = append(ranked, s.Fault)
	}
	return ranked
}
