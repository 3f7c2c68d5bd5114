package hunt

import (
	"strings"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
)

// strike is what became of one of a round's faults.
type strike struct {
	faults.Fault
	// hit is false if it missed. From and to span its effects, on the history's clock.
	hit      bool
	from, to time.Duration
	states   []string
}

// strikesIn is in the order of the round's faults.
func (h *Hunt) strikesIn(p played) []strike {
	strikes, byCase := make([]strike, len(p.Faults)), map[string]*strike{}
	for i, f := range p.Faults {
		strikes[i].Fault, byCase[fates.FaultCase(i)] = f, &strikes[i]
	}
	for e := range h.evidenceOf(p).Events(history.Fault, history.Scheduled) {
		switch s := byCase[e.Case]; {
		case s == nil:
		case e.Type == history.Scheduled:
			if s.states = strings.Fields(e.Text); !s.hit {
				s.from, s.to = e.Start, e.T
			}
		case e.Name == "heal" && !s.hit, e.Count == 0 && (e.Name == "cut" || e.Name == "delay"):
		case s.hit:
			s.to = max(s.to, e.T)
		default:
			s.hit, s.from, s.to = true, e.Start, e.T
		}
	}
	return strikes
}
