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
	Name: "delivery/delayed-commit",
	Claim: "A commit that is delayed in the network can commit part of the next transaction (KAFKA-17754). " +
		"It is refused under version 2 of the transaction protocol, and once the producer has been replaced.",
	Method: "A proxy holds the EndTxn of a transaction with record 0, and closes the connection, so the library commits again. The next transaction writes " +
		"record 1, the held request arrives, it writes record 2, and aborts. Do so with one producer, and with a new one for the next transaction. " +
		"If version 2 refused the first, the control is a broker with transaction.version=1, where the target can boot one.",
	Cure: []lab.Remedy{{
		What: "Run the brokers with transaction.version=2, and use a library that speaks it (EndTxn version 5).",
		Java: "version 4.0 or later", Librdkafka: "none in 2.14: after any timeout in a commit, replace the producer, which bumps the epoch", FranzGo: "nothing more",
	}},
	Takes:    10 * time.Second,
	Needs:    lab.Needs{Link: true, Transactions: true},
	Writes:   lab.Writes{Topics: 3, Partitions: 3, Bytes: 10},
	Run:      runDelayedCommit,
	Judge:    judgeDelayedCommit,
	Revision: 1,
	Labels:   map[string]string{"late_commit_refused": "the late commit was refused"},
}

func runDelayedCommit(t *lab.T) {
	accepted := delayCommit(t.Case("current"), false)
	delayCommit(t.Case("replaced"), true)
	if !accepted && broker.Feature(t, "transaction.version") >= 2 && broker.CanBoot(t) {
		t.Step("boot a broker with transaction.version=1")
		delayCommit(broker.Boot(t.Case("version_1"), broker.Spec{Features: map[string]int{"transaction.version": 1}}), false)
	}
}

func delayCommit(t *lab.T, replace bool) (accepted bool) {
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
	delayed.Forward()
	if delayed.Accepted() {
		// The coordinator answers before it writes the marker, and the next record could slip in ahead of that.
		t.Reach("the late commit has taken effect", ledger.Settled)
	}
	producer.Send(t, one)
	producer.Abort(t)
	topic.ReadCommitted(t, ledger, "final")
	return delayed.Accepted()
}

func judgeDelayedCommit(e *check.Evidence, v *check.Verdict) {
	var shown, tolerated []check.Anomaly
	for _, name := range []string{"current", "replaced", "version_1"} {
		e := e.Case(name)
		if name != "current" && e.Count(history.Step) == 0 {
			continue // The control needs a broker of its own, and stored runs have only two of the cases.
		}
		e.Require(history.Fault, "disconnect")
		late, log := e.Require(history.Fault, "hold"), check.Log(e, "final")
		v.Given("the first commit: "+name, e.Require(history.Transaction, "commit").Status, history.Acked)

		refused, offered, spoken := late.Code != 0, e.Measure("transaction.version") >= 2, e.ClientHas(client.TransactionsV2)
		v.Fact(name+"_late_commit_code", late.Code)
		v.Fact(name+"_late_commit_refused", refused)
		if name == "replaced" || offered && spoken {
			v.Expect(name+"_late_commit_refused", refused, true)
		}
		want := "0"
		if !refused {
			// The transaction is torn only if the broker also took record 2.
			want, shown, tolerated = "0-1", []check.Anomaly{check.AbortedRead}, []check.Anomaly{check.TornTransaction}
		}
		v.Expect(name+"_committed_records", check.Numbers(log.Numbers()), want)

		blame := check.BlameUnknown
		if name == "current" && !refused && offered && !spoken {
			blame = check.BlameClient // The broker offered the protocol that prevents this.
		}
		if aborted := check.Anomalies(e).Count(check.AbortedRead); name != "version_1" {
			v.Found(check.AbortedRead, aborted, blame,
				"After a delayed commit arrived in the next transaction, read_committed shows %d of the records that %s asked to abort.", aborted, e.Client())
		}
	}
	v.ExpectAnomalies(check.Anomalies(e), shown, tolerated)
}
