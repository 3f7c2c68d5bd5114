package faults

import (
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// AddPartitions grows the workload's topic.
var AddPartitions = &Kind{
	Name: "add-partitions", Required: []string{"to"},
	Inject: func(t *lab.T, victim Victim, f Fault) func() {
		start := t.Now()
		topic.Grow(t, victim.Topics[0], f.To)
		victim.Grown()
		t.Record(history.Event{Type: history.Fault, Name: f.Do.Name, Actor: victim.Name, Start: start})
		return nil
	},
}
