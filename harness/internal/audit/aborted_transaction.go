package audit

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
)

var abortedTransaction = hazard{
	role: driver.Consuming,
	experiment: lab.Experiment{
		Name: "audit/aborted-transaction", Claim: "The records of an aborted transaction are not processed.",
		Method: "Commit records 0-9, abort 10-19, commit one more, and let the consumer read the partition.",
		Needs:  lab.Needs{Groups: true}, Writes: fewWrites, Handlers: handlers, Judge: judgeAborted,
	},
	run:   abortTransaction,
	cures: func(trial) []cure { return []cure{{client: driver.Settings{"isolation.level": "read_committed"}}} },
}

func abortTransaction(t *lab.T, tr trial) {
	// Needs.Transactions would ask for them of the library under test, which only reads here.
	t.Must(attempt.Env(t).TryTransactions(t.Context()))
	t.Step("commit one transaction, and abort another")
	ledger := tr.newTopic(t)
	producer := safeProducer(t, ledger, client.Producer{TransactionalID: "ledger"})
	transact := func(name string, count int, end func(*lab.T)) {
		producer.Begin(t)
		producer.Send(t.Case(name), load.Spec{Count: count})
		end(t.Case(name))
	}
	transact("committed", 10, producer.Commit)
	transact("aborted", 10, producer.Abort)
	transact("end", 1, producer.Commit)
	t.Reach("the transactions have ended", ledger.Settled)

	t.Step("read")
	t.Reach("the consumer is at the end", tr.newGroup(t, ledger, 0).Start("consumer", holdFrom(20)).Holding)
	t.Mark("end")
}

func judgeAborted(e *check.Evidence, v *check.Verdict) {
	v.Given("the abort", e.Require(history.Transaction, "abort").Status, history.Acked)
	processed, blame := check.Delivery(e).Processed(), check.BlameSettings
	shown := slices.DeleteFunc(slices.Clone(processed), func(id int64) bool { return id < 10 || id >= 20 })
	if settingsIn(e)["isolation.level"] == "read_committed" {
		blame = check.BlameUnknown
	}
	v.ExpectThat("aborted_read", len(shown) == 0, "none", shown)
	v.Found(check.AbortedRead, len(shown), blame, "The consumer processed %s of an aborted transaction: %v.", english.Plural(len(shown), "record", ""), shown)
	if ranToEnd(e) {
		expectNoneLost(v, delivery(e.Where(func(event history.Event) bool { return event.Case != "aborted" })), check.BlameUnknown)
	}
}
