package group

import (
	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// completed is the evidence of an attempt that ran to its end.
func completed(events []history.Event) *check.Evidence {
	events = append(events, history.Event{Type: history.End, Status: history.Completed})
	return check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}, nil)
}
