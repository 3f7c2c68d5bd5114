package delivery

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

// The commit experiments differ in nothing but when they commit, so each is the others' control.
const (
	records    = 100
	crashAfter = 35
	recordWork = 20 * time.Millisecond
	session    = 6 * time.Second
	crashing   = "Of 100 records on one partition, at 20 ms of work each, a consumer processes exactly 35 and gets kill -9. A successor finishes. "
)

func crashAndResume(t *lab.T, commit worker.Commit) {
	t.Step("write 100 numbered records")
	orders := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, orders, load.Spec{Count: records})

	t.Step("process 35, then kill -9")
	group := worker.NewGroup(t, orders, worker.Spec{
		Work: recordWork, Commit: commit, Consumer: client.Consumer{SessionTimeout: session},
	})
	first := group.Start("first", worker.HoldAfter(crashAfter))
	t.Reach("first is holding", first.Holding)
	fault.Kill(t, first)
	group.RecordCommitted("at the crash")

	t.Step("let a successor finish")
	group.Start("second")
	t.Within("the group catches up", group.CaughtUp)
	group.Stop()
}

// givenCrash states that the crash came where it should, and nothing else went wrong.
func givenCrash(e *check.Evidence, v *check.Verdict) *check.Deliveries {
	delivered := check.Delivery(e)
	v.Given("records acknowledged", check.Sends(e).Acked, records)
	v.Given("records processed before the kill", delivered.ProcessedBy("first"), crashAfter)
	e.Actor("first").Require(history.Fault, "kill")
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
	return delivered
}
