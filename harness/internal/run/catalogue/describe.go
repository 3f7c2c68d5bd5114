package catalogue

import (
	"slices"
	"time"

	"kafkalab/harness/lab"
)

// Suite is the smallest suite that has an experiment.
func Suite(e *lab.Experiment) string {
	switch {
	case e.Core:
		return "core"
	case e.Compat:
		return "compat"
	default:
		return "all"
	}
}

// Slow says whether one attempt takes a minute or more.
func Slow(e *lab.Experiment) bool { return e.Takes >= time.Minute }

// Spelling is a remedy in one library's words.
type Spelling struct{ Library, Text string }

// Spellings leaves out the libraries for which a remedy has none.
func Spellings(r lab.Remedy) []Spelling {
	all := []Spelling{{"Java", r.Java}, {"librdkafka", r.Librdkafka}, {"franz-go", r.FranzGo}}
	return slices.DeleteFunc(all, func(s Spelling) bool { return s.Text == "" })
}
