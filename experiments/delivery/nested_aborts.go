package delivery

import (
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

// A broker lists a fetch's aborted transactions in the order in which they ended. A consumer must sort them by where they began.
var nestedAborts = &lab.Experiment{
	Name:  "delivery/nested-aborts",
	Claim: "read_committed hides an aborted transaction, even if another began and was aborted while it was open.",
	Method: "On one partition, one producer sends records 0-4 in a transaction. A second sends 5-9 in its own, aborts, and commits record 10. Then the first aborts. " +
		"Write 11-14 outside any transaction, and let a read_committed consumer read from the start.",
	Needs:  lab.Needs{Groups: true, Transactions: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 100},
	Run:    runNestedAborts,
	Judge:  judgeNestedAborts,
	Labels: map[string]string{"committed_sees": "records that read_committed gets"},
}

func runNestedAborts(t *lab.T) {
	five := load.Spec{Count: 5}

	t.Step("abort one transaction inside another, and then that one")
	ledger := topic.Create(t, topic.Spec{Partitions: 1})
	outer := load.NewProducer(t, ledger, client.Producer{TransactionalID: "outer"})
	inner := load.NewProducer(t, ledger, client.Producer{TransactionalID: "inner"})
	outer.Begin(t)
	outer.Send(t, five)
	inner.Begin(t)
	inner.Send(t, five)
	inner.Abort(t)
	inner.Begin(t)
	inner.Send(t, load.Spec{Count: 1}) // A producer's next record is taken only once its last marker is in the log.
	inner.Commit(t)
	outer.Abort(t)
	load.Send(t, ledger, load.Spec{Count: 4})
	t.Reach("both transactions have ended", ledger.Settled)

	t.Step("read with read_committed")
	group := worker.NewGroup(t, ledger, worker.Spec{Consumer: client.Consumer{ReadCommitted: true}})
	group.Start("reader")
	t.Within("the group catches up", group.CaughtUp)
	group.Stop()
}

func judgeNestedAborts(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 15)
	v.Expect("committed_sees", check.Delivery(e).Processed(), "10-14")
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
