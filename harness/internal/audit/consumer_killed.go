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
)

var consumerKilled = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/consumer-killed", Claim: "No record is skipped when a consumer is killed in the middle of a batch.",
		Method: "Of 100 records, the handler blocks on record 35 until any auto-commit has had its turn, and gets kill -9. A successor finishes. " +
			"What it repeats is counted, and breaks nothing: no setting avoids that.",
		Needs: lab.Needs{Groups: true}, Writes: fewWrites, Handlers: handlers, Judge: judgeKilledConsumer,
	},
	run: killConsumer,
	cures: func(tr trial) (cures []cure) {
		if tr.effective["enable.auto.offset.store"] == "true" {
			cures = []cure{{client: driver.Settings{"enable.auto.offset.store": "false"}, code: "in the application, store each offset after processing its record"}}
		}
		return append(cures, cure{client: driver.Settings{"enable.auto.commit": "false"}, code: "in the application, commit after processing each poll's records"})
	},
}

func killConsumer(t *lab.T, tr trial) {
	const blockedAt = 35
	t.Step("block the handler")
	orders := tr.newTopic(t)
	producer := safeProducer(t, orders, client.Producer{})
	producer.Send(t, load.Spec{Count: backlog})
	producer.Send(t.Case("end"), load.Spec{Count: 1})
	group := tr.newGroup(t, orders, 0)
	first := group.Start("first", holdFrom(blockedAt))
	t.Reach("the handler is blocked", first.Holding)
	if tr.effective["enable.auto.commit"] == "true" {
		// Nothing shows that a timer has fired and found nothing to commit.
		wait := tr.effective.Millis("auto.commit.interval.ms") + 2*time.Second
		warnIfLong(t, "auto.commit.interval.ms", wait)
		t.Elapse(wait)
	}

	t.Step("kill -9, and let a successor finish")
	fault.Kill(t, first)
	group.RemoveMembers()
	group.RecordCommitted("at the crash")
	t.Reach("the successor is at the end", group.Start("second", holdFrom(backlog)).Holding)
	t.Mark("end")
}

func judgeKilledConsumer(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "kill")
	delivered, blame := delivery(e), check.BlameUnknown
	if !ranToEnd(e) {
		return
	}
	if settingsIn(e)["enable.auto.commit"] == "true" && e.Require(history.Committed, "at the crash").Offset > int64(delivered.ProcessedBy("first")) {
		blame = check.BlameSettings
	}
	expectNoneLost(v, delivered, blame)
	v.Count("duplicated", len(delivered.Duplicated()))
}
