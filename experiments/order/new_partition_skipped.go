package order

import (
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var newPartitionSkipped = &lab.Experiment{
	Name:  "order/new-partition-skipped",
	Claim: "With auto.offset.reset=latest, a group skips what was written to a new partition before it noticed that partition; with earliest it skips nothing.",
	Method: "Two groups, one for each reset policy, read 3 partitions. Grow the topic to 6, and write 100 records to a new partition. A library notices " +
		"only at its next metadata refresh, minutes later, so restart the consumers. Then write to that partition until both have read from it.",
	Cure: []lab.Remedy{{
		What: "Start a partition that has no committed offset at its beginning.",
		Java: "auto.offset.reset=earliest", Librdkafka: "auto.offset.reset=earliest", FranzGo: "its default, ConsumeStartOffset(NewOffset().AtStart())",
	}},
	Needs:    lab.Needs{Groups: true, Growth: true},
	RestsOn:  []string{"protocol/list-offsets-latest"},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 10_000},
	Run:      runNewPartitionSkipped,
	Judge:    judgeNewPartitionSkipped,
	Revision: 1,
}

const (
	unnoticed = 100
	// newKey is one whose murmur2, modulo 6, is above 2.
	newKey = "A"
)

func runNewPartitionSkipped(t *lab.T) {
	t.Step("start both groups on 3 partitions")
	events := topic.Create(t, topic.Spec{Partitions: 3})
	groups := map[string]*worker.Group{}
	for _, policy := range []string{"latest", "earliest"} {
		groups[policy] = worker.NewGroup(t, events, worker.Spec{Name: policy, Commit: worker.After(100), Consumer: client.Consumer{FromLatest: policy == "latest"}})
		groups[policy].StartStable(policy+"-before", 1)
	}

	t.Step("grow to 6, and write to a new partition")
	topic.Grow(t, events, 6)
	producer := load.NewProducer(t, events, client.Producer{})
	producer.Send(t, load.Spec{Count: unnoticed, Key: load.Cycle(newKey)})
	t.Mark("written")

	t.Step("let the groups notice")
	for policy, group := range groups {
		group.Stop()
		group.StartStable(policy+"-after", 1)
	}
	// A stream, because nothing shows when a consumer has looked up the end that it starts from.
	later := producer.Start(t, load.Spec{Every: 50 * time.Millisecond, Key: load.Cycle(newKey)})
	t.Within("the latest group reads the new partition", groups["latest"].Processed(1))
	later.Stop()
	for _, group := range groups {
		t.Within("the group catches up", group.CaughtUp)
		group.Stop()
	}
}

func judgeNewPartitionSkipped(e *check.Evidence, v *check.Verdict) {
	before := e.Between(0, e.Marked("written"))
	landed, noticed := check.Placement(before).Of(newKey), false
	for assigned := range before.Events(history.Assign) {
		noticed = noticed || slices.Max(assigned.Partitions) >= 3
	}
	v.Given("records acknowledged before the groups noticed", check.Sends(before).Acked, unnoticed)
	v.GivenThat("their partition", len(landed) == 1 && landed[0] >= 3, "one new one", landed)
	v.Given("a group noticed by itself", noticed, false)
	e.Group("latest").Require(history.Process, "")

	skipped := func(group string) int {
		return len(slices.DeleteFunc(check.Delivery(e.Group(group)).Lost(), func(id int64) bool { return id >= unnoticed }))
	}
	v.Expect("latest_skipped", skipped("latest"), unnoticed)
	v.Expect("earliest_skipped", skipped("earliest"), 0)
	v.Shown(check.Lost, skipped("latest"), check.BlameSettings, "After a partition was added, a group with auto.offset.reset=latest never processed %d of its records.", skipped("latest"))
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
