package delivery

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var fencing = &lab.Experiment{
	Name:  "delivery/fencing",
	Claim: "A new producer fences the older one with its transactional id: that one's open transaction is aborted, and its commit refused.",
	Method: "A producer writes records 0-4 in a transaction. A second starts, and commits 5-9. The first then asks to commit. " +
		"In the control the two have different ids, and so the first, a zombie, succeeds.",
	Cure: []lab.Remedy{{
		What: "Give a producer's replacement the same transactional id, and not a random one.",
		Java: "transactional.id", Librdkafka: "transactional.id", FranzGo: "TransactionalID(id)",
	}},
	Compat:   true,
	Needs:    lab.Needs{Transactions: true},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 20},
	Run:      runFencing,
	Judge:    judgeFencing,
	Revision: 1,
	Labels: map[string]string{
		"older_committed": "the older producer could commit", "older_is_told": "what the older producer is told",
		"zombie_committed": "with another id, the older could commit",
	},
}

func runFencing(t *lab.T) {
	five := load.Spec{Count: 5}
	replace := func(name, olderID, newerID string) {
		t := t.Case(name)
		t.Step("replace a producer in mid-transaction: %s", name)
		ledger := topic.Create(t, topic.Spec{Partitions: 1})
		older := load.NewProducer(t, ledger, client.Producer{TransactionalID: olderID})
		older.Begin(t)
		older.Send(t, five)

		newer := load.NewProducer(t, ledger, client.Producer{TransactionalID: newerID})
		newer.Begin(t)
		newer.Send(t, five)
		newer.Commit(t)

		t.Mark("the older commits")
		older.Commit(t)
		topic.ReadCommitted(t, ledger, "final")
	}
	replace("same_id", "shared", "shared")
	replace("different_ids", "older", "newer")
}

func judgeFencing(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 20)
	olderCommit := func(name string) (history.Event, check.Numbers) {
		e := e.Case(name)
		commit := e.Between(e.Marked("the older commits"), check.Forever).Require(history.Transaction, "commit")
		return commit, check.Log(e, "final").Numbers()
	}
	fenced, visible := olderCommit("same_id")
	v.Expect("older_committed", fenced.Status == history.Acked, false)
	v.Expect("committed_records", visible, "5-9")
	older := slices.DeleteFunc(slices.Clone(visible), func(id int64) bool { return id >= 5 })
	v.Found(check.AbortedRead, len(older), check.BlameBroker, "After a producer was replaced in mid-transaction, read_committed shows its records %v.", older)
	// A library that has already been told refuses the commit itself, and then there is no code.
	told := fenced.Code == kerr.InvalidProducerEpoch.Code || fenced.Code == kerr.ProducerFenced.Code || strings.Contains(strings.ToLower(fenced.Error), "fenced")
	v.ExpectThat("older_is_told", told, "that it is fenced", fenced.Error)
	v.Fact("older_is_told", fenced.Error)

	zombie, visible := olderCommit("different_ids")
	v.Expect("zombie_committed", zombie.Status == history.Acked, true)
	v.Expect("zombie_committed_records", visible, "0-9")
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
