package audit

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var newPartition = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/new-partition", Claim: "No record is skipped on a partition that the consumer has not yet noticed.",
		Method: "Add a partition and write 100 records to it, while the consumer is paused so that it cannot notice in between. " +
			"Then restart the consumer, which would otherwise notice only minutes later.",
		Needs: lab.Needs{Groups: true, Growth: true}, Writes: lab.Writes{Topics: 1, Partitions: 2, Bytes: fewWrites.Bytes}, Handlers: handlers, Judge: judgeNewPartition,
	},
	run:   addPartition,
	cures: func(trial) []cure { return []cure{{client: driver.Settings{"auto.offset.reset": "earliest"}}} },
}

func addPartition(t *lab.T, tr trial) {
	// Its murmur2 is odd, so it goes to the second of two partitions.
	toNew := load.Cycle("D")
	t.Step("read the one partition")
	events := tr.newTopic(t)
	safeProducer(t, events, client.Producer{}).Send(t, load.Spec{Count: 1})
	group := tr.newGroup(t, events, 0)
	first := group.Start("first")
	t.Reach("the consumer is reading", first.Processed(1))

	t.Step("add another, and write to it")
	fault.Pause(t, first)
	topic.Grow(t, events, 2)
	producer := safeProducer(t, events, client.Producer{})
	producer.Send(t.Case("new"), load.Spec{Count: backlog, Key: toNew})

	t.Step("let the consumer notice")
	fault.Kill(t, first)
	group.RemoveMembers()
	second := group.Start("second", holdFrom(1+backlog))
	// A stream, because nothing shows when a consumer has looked up the end that it starts from.
	later := producer.Start(t.Case("end"), load.Spec{Every: 50 * time.Millisecond, Key: toNew})
	if tr.effective["auto.offset.reset"] == "none" {
		t.Reach("the consumer reports an error", second.Reported(1, history.ClientError))
		t.Mark("refused")
	} else {
		t.Reach("the consumer reads the new partition", second.Holding)
	}
	later.Stop()
	t.Mark("end")
}

func judgeNewPartition(e *check.Evidence, v *check.Verdict) {
	v.Given("the partitions of the new records", check.Placement(e.Case("new")).Of("D"), []int{1})
	if _, refused := e.First(history.Mark, "refused"); refused {
		committed := e.Where(func(c history.Event) bool { return c.Partition == 1 }).Count(history.Commit)
		v.Expect("commits_on_the_new_partition", committed, 0)
		v.Reason = "The consumer does not guess where to start, and reports: " + e.Actor("second").Require(history.ClientError, "").Error
		return
	}
	if !ranToEnd(e) {
		return
	}
	blame := check.BlameUnknown
	if settingsIn(e)["auto.offset.reset"] != "earliest" {
		blame = check.BlameSettings
	}
	expectNoneLost(v, delivery(e), blame)
}
