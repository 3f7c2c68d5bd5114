package shrink

import (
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
