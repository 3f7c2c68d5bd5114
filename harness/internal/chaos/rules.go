package chaos

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/scenario"
)

// rule holds all that came out against all that went in, the records that are not judged by their ids too. It is safe for concurrent use.
type rule interface {
	sent(scenario.Record, history.Status)
	received(*kgo.Record)
	// conclude comes once nothing more is sent or read, and leaves the outcome in the history.
	conclude()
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
