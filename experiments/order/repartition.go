package order

import (
	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var repartition = &lab.Experiment{
	Name:  "order/repartition",
	Claim: "Doubling a topic's partitions sends about half of its keys elsewhere, while their old records stay where they were.",
	Method: "Write user-0 to user-999 with murmur2, grow the topic from 3 partitions to 6, and write them again. " +
		"Partitions are taken from the acknowledgements, and the log is read back to see whether any record moved.",
	Cure:     []lab.Remedy{drainBeforeGrowing},
	Core:     true,
	Needs:    lab.Needs{Growth: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 25_000},
	Run:      runRepartition,
	Judge:    judgeRepartition,
	Revision: 1,
	Labels:   map[string]string{"moved_keys": "keys that go to another partition", "moved_records": "old records that moved"},
}

const users = 1000

func runRepartition(t *lab.T) {
	everyUser := load.Spec{Count: users, Key: load.Numbered("user-")}

	t.Step("write 1,000 keys to 3 partitions")
	accounts := topic.Create(t, topic.Spec{Partitions: 3})
	load.Send(t.Case("before"), accounts, everyUser)

	t.Step("grow to 6 partitions and write them again")
	topic.Grow(t, accounts, 6)
	load.Send(t.Case("after"), accounts, everyUser)

	t.Step("read everything back")
	topic.Read(t, accounts, "final")
}

func judgeRepartition(e *check.Evidence, v *check.Verdict) {
	before, after := check.Placement(e.Case("before")), check.Placement(e.Case("after"))
	log := check.Log(e, "final")
	v.Given("keys acknowledged before", before.Keys(), users)
	v.Given("keys acknowledged after", after.Keys(), users)

	v.Expect("moved_keys", before.Mismatches(after), 534)
	v.Expect("partitions_used", after.PartitionsUsed(), 6)
	v.Expect("moved_records", len(log.Misplaced()), 0)
	v.Expect("lost", len(log.Lost()), 0)
}
