package check

import (
	"slices"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
)

// unrecordedTraits stands in for histories from before these traits were recorded.
var unrecordedTraits = map[string][]client.Trait{
	"franz-go":   {client.ShareGroups, client.TransactionsV2, client.GreedyAutoCommit, client.MarkedAutoCommit},
	"librdkafka": {client.SingleRecordPolls, client.MarkedAutoCommit},
}

// ClientHas says whether the library under test declared a trait. It is the same in every narrower view.
func (e *Evidence) ClientHas(trait client.Trait) bool {
	if e.whole.Count(history.Trait) == 0 {
		return slices.Contains(unrecordedTraits[e.Client()], trait)
	}
	_, declared := e.whole.First(history.Trait, string(trait))
	return declared
}
