package order

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

var noShrink = &lab.Experiment{
	Name:     "order/no-shrink",
	Claim:    "A topic's partitions can only grow: asking for fewer, or for as many, gives INVALID_PARTITIONS.",
	Method:   "Of a topic with 3 partitions, ask for 2, and for 3. As the control, ask for 4.",
	Cure:     []lab.Remedy{{What: "To have fewer partitions, make a new topic and move the producers and then the consumers to it."}},
	Needs:    lab.Needs{Growth: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 4},
	Run:      runNoShrink,
	Judge:    judgeNoShrink,
	Revision: 1,
	Labels: map[string]string{
		"error_code": "fewer partitions are refused with", "same_count_error_code": "as many are refused with",
		"growth_error_code": "more are answered with",
	},
}

func runNoShrink(t *lab.T) {
	t.Step("ask for 2, 3 and 4 partitions")
	events := topic.Create(t, topic.Spec{Partitions: 3})
	topic.AskForPartitions(t.Case("fewer"), events, 2)
	topic.AskForPartitions(t.Case("same"), events, 3)
	topic.AskForPartitions(t.Case("more"), events, 4)
}

func judgeNoShrink(e *check.Evidence, v *check.Verdict) {
	code := func(name string) int16 { return e.Case(name).Require(history.Request, "create-partitions").Code }
	v.Expect("error_code", code("fewer"), kerr.InvalidPartitions.Code)
	v.Expect("same_count_error_code", code("same"), kerr.InvalidPartitions.Code)
	v.Expect("growth_error_code", code("more"), 0)
}
