package report

import (
	"slices"

	"kafkalab/harness/internal/evidence/runfolder"
)

// remedy is one change, with the libraries that have a spelling for it.
type remedy struct {
	What      string
	Spellings []pair
}

func remediesOf(cure []runfolder.Remedy) []remedy {
	var remedies []remedy
	for _, r := range cure {
		spellings := []pair{{"Java", r.Java}, {"librdkafka", r.Librdkafka}, {"franz-go", r.FranzGo}}
		remedies = append(remedies, remedy{r.What, slices.DeleteFunc(spellings, func(p pair) bool { return p.Value == "" })})
	}
	return remedies
}
