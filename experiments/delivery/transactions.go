package delivery

import (
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var transactions = &lab.Experiment{
	Name:  "delivery/transactions",
	Claim: "read_committed shows only committed records, and stops at an open transaction; read_uncommitted shows them all.",
	Method: "On one partition, commit records 0-9, abort 10-19, leave 20-29 open, and write 30-39 outside any transaction. A consumer reads at each " +
		"isolation level, and so does the lab. Then commit the open transaction.",
	Cure: []lab.Remedy{{
		What: "Read a transactional topic with read_committed.",
		Java: "isolation.level=read_committed", Librdkafka: "its default, isolation.level=read_committed", FranzGo: "FetchIsolationLevel(kgo.ReadCommitted())",
	}},
	Compat:   true,
	Needs:    lab.Needs{Groups: true, Transactions: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 100},
	Run:      runTransactions,
	Judge:    judgeTransactions,
	Revision: 1,
	Labels: map[string]string{
		"committed_sees": "records that read_committed gets while one is open", "stable_records": "records below the last stable offset",
		"uncommitted_sees": "records that read_uncommitted gets", "committed_sees_in_the_end": "records that read_committed gets in the end",
	},
}

func runTransactions(t *lab.T) {
	ten := load.Spec{Count: 10}
	t.Step("commit one, abort one, and leave one open")
	ledger := topic.Create(t, topic.Spec{Partitions: 1})
	producer := load.NewProducer(t, ledger, client.Producer{TransactionalID: "ledger"})
	for _, end := range []func(*lab.T){producer.Commit, producer.Abort, func(*lab.T) {}} {
		producer.Begin(t)
		producer.Send(t, ten)
		end(t)
	}
	load.Send(t, ledger, ten)

	t.Step("read at both levels")
	careful := worker.NewGroup(t, ledger, worker.Spec{Name: "committed", Consumer: client.Consumer{ReadCommitted: true}})
	careless := worker.NewGroup(t, ledger, worker.Spec{Name: "uncommitted"})
	careful.Start("committed")
	careless.Start("uncommitted")
	t.Within("read_committed has the first transaction", careful.Processed(10))
	t.Within("read_uncommitted has every record", careless.Processed(40))
	topic.PeekCommitted(t, ledger, "open")
	t.Mark("committing")

	t.Step("commit the open one")
	producer.Commit(t)
	t.Within("read_committed goes on", careful.Processed(30))
	careful.Stop()
	careless.Stop()
	topic.ReadCommitted(t, ledger, "final")
}

func judgeTransactions(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 40)

	whileOpen := e.Between(0, e.Marked("committing"))
	v.Expect("committed_sees", check.Delivery(whileOpen.Group("committed")).Processed(), "0-9")
	v.Expect("stable_records", check.Numbers(check.Log(e, "open").Numbers()), "0-9")
	v.Expect("uncommitted_sees", check.Delivery(whileOpen.Group("uncommitted")).Processed(), "0-39")
	v.Expect("committed_sees_in_the_end", check.Delivery(e.Group("committed")).Processed(), "0-9, 20-39")
	final := check.Numbers(check.Log(e, "final").Numbers())
	v.ExpectThat("the log in the end", final.String() == "0-9, 20-39", "0-9, 20-39", final)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
