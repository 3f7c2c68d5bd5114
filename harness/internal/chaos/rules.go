package chaos

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/scenario"
)

// rule compares all that came out with all that went in, including the warm-up. It is safe for concurrent use.
type rule interface {
	sent(r scenario.Record, send history.Event)
	received(*kgo.Record)
	// conclude comes once nothing more is sent or read, and leaves the outcome in the history. It fails if it cannot judge.
	conclude() error
}

func (r *trial) newRules() (rules []rule) {
	if r.App != nil && r.App.State != nil {
		rules = append(rules, &stateRule{trial: r, keys: map[string]*keyTotal{}})
	}
	if r.App != nil && r.App.Check != nil {
		rules = append(rules, r.newCheckRule())
	}
	return rules
}
