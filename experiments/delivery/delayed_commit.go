package delivery

import (
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var delayedCommit = &lab.Experiment{
	Name:  "delivery/delayed-commit",
	Claim: "Under the old transaction protocol, a commit that is delayed in the network commits part of the next transaction (KAFKA-17754); version 2 refuses it.",
	Method: "A proxy holds the EndTxn of a transaction with record 0, and closes the connection, so the library commits again. The next transaction writes " +
		"record 1, the held request arrives, it writes record 2, and aborts. librdkafka speaks only the old protocol, and is also run " +
		"with a new producer for the next transaction. franz-go is also run on a broker with transaction.version=1.",
	Cure: []lab.Remedy{{
		What: "Run the brokers with transaction.version=2, and use a library that speaks it (EndTxn version 5).",
		Java: "version 4.0 or later", Librdkafka: "none in 2.14: after any timeout in a commit, replace the producer, which bumps the epoch", FranzGo: "nothing more",
	}},
	Takes:  10 * time.Second,
	Needs:  lab.Needs{Link: true, Transactions: true},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 10},
	Run:    runDelayedCommit,
	Judge:  judgeDelayedCommit,
}

func runDelayedCommit(t *lab.T) {
	delayCommit(t.Case("current"), false)
	if t.Client() == "librdkafka" {
		delayCommit(t.Case("replaced"), true)
	} else {
		t.Step("boot a broker with transaction.version=1")
		delayCommit(broker.Boot(t.Case("version_1"), broker.Spec{Features: map[string]int{"transaction.version": 1}}), false)
	}
}

func delayCommit(t *lab.T, replace bool) {
	one, version := load.Spec{Count: 1}, broker.Feature(t, "transaction.version")
	t.Step("hold a commit back, at transaction.version %d", version)
	t.Measure("transaction.version", float64(version))
	ledger, link := topic.Create(t, topic.Spec{Partitions: 1}), network.NewLink(t)
	id := ledger.Label()
	producer := load.NewProducer(link.Through(t), ledger, client.Producer{TransactionalID: id})
	producer.Begin(t)
	producer.Send(t, one)
	delayed := network.Catch(t, link, network.EndTxn, 1)
	committed := producer.StartCommit(t)
	delayed.Disconnect()
	t.Reach("the library has committed on another connection", committed)

	t.Step("let it arrive in the next transaction")
	if replace {
		producer = load.NewProducer(t, ledger, client.Producer{TransactionalID: id})
	}
	producer.Begin(t)
	producer.Send(t, one)
	if delayed.Forward(); delayed.Accepted() {
		// The coordinator answers before it writes the marker, and the next record could slip in ahead of that.
		t.Reach("the late commit has taken effect", ledger.Settled)
	}
	producer.Send(t, one)
	producer.Abort(t)
	topic.ReadCommitted(t, ledger, "final")
}

func judgeDelayedCommit(e *check.Evidence, v *check.Verdict) {
	judgeCase := func(name string) {
		e := e.Case(name)
		first, _ := e.First(history.Transaction, "commit")
		late, arrived := e.First(history.Fault, "hold")
		log := check.Log(e, "final")
		v.Given("the first commit: "+name, first.Status, history.Acked)
		v.Given("the held one arrived, and the log was read: "+name, arrived && log.Complete, true)

		safe, want := name == "replaced" || e.Client() == "franz-go" && e.Measure("transaction.version") >= 2, "0-1"
		if safe {
			want = "0"
		}
		v.Expect(name+"_committed_records", check.Numbers(log.Numbers()), want)
		v.Expect(name+"_late_commit_refused", late.Code != 0, safe)
		v.Fact(name+"_late_commit_code", late.Code)
	}
	judgeCase("current")
	if e.Client() == "librdkafka" {
		judgeCase("replaced")
	} else {
		judgeCase("version_1")
	}
	// The transaction is torn only if the broker also took record 2.
	v.ExpectAnomalies(check.Anomalies(e), []check.Anomaly{check.AbortedRead}, []check.Anomaly{check.TornTransaction})
}
