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
)

var offlineCommit = &lab.Experiment{
	Name:  "delivery/offline-commit",
	Claim: "A transaction that commits while one of its partitions has no leader can be read once the leader is back.",
	Method: "Write three records in a transaction, to a partition with one replica. Stop that broker, commit, and start it again. " +
		"The coordinator must keep the marker until then. Kafka 4.3 and 4.4 take the partition for deleted, and the transaction hangs for good (KAFKA-20734).",
	Takes:  15 * time.Second,
	Needs:  lab.Needs{Replicas: 3, Transactions: true, Faults: []lab.Fault{lab.Stop}},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 3},
	Run:    runOfflineCommit,
	Judge:  judgeOfflineCommit,
}

func runOfflineCommit(t *lab.T) {
	ledger := topic.Create(t, topic.Spec{Partitions: 1, Replicas: 1})
	host := fault.Broker(topic.Leaders(t, ledger)[0])
	producer := load.NewProducer(t, ledger, client.Producer{TransactionalID: ledger.Label()})
	producer.Begin(t)
	producer.Send(t, load.Spec{Count: 3})

	t.Step("commit while the partition has no leader")
	fault.Stop(t, host)
	producer.Commit(t)
	fault.Start(t, host)
	topic.ReadCommitted(t, ledger, "final")
}

func judgeOfflineCommit(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "stop")
	v.Given("the commit", e.Require(history.Transaction, "commit").Status, history.Acked)
	v.Given("records acknowledged", check.Sends(e).Acked, 3)
	v.Expect("committed_records", check.Numbers(check.Log(e, "final").Numbers()), "0-2")
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
