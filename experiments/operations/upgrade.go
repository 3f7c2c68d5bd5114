package operations

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var upgrade = &lab.Experiment{
	Name: "operations/upgrade",
	Claim: "Transactions stay whole through a rolling upgrade from 3.9, and through a downgrade before it is finalized. " +
		"Only finalizing raises the features, and after it the old version does not start.",
	Method: "A producer commits and aborts transactions of 5 records in turn, and is replaced if it cannot tell how one ended. Restart each node of a cluster of " + oldVersion + " on the run's version, then on the old one, and on the new one again. " +
		"Finalize with kafka-features, and try the old version on one node. Read with read_committed.",
	Cure:     []lab.Remedy{{What: "Run the new version for as long as you may want to go back, and only then finalize."}},
	Takes:    80 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Transactions: true, Faults: []lab.Fault{lab.Upgrade, lab.Finalize}, Topology: lab.Combined, BootVersion: oldVersion},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 3_000_000},
	Run:      runUpgrade,
	Judge:    judgeUpgrade,
	Revision: 1,
	Labels: map[string]string{
		"upgraded_commits":                          "commits during the upgrade",
		"downgraded_commits":                        "commits during the downgrade",
		"upgraded_again_commits":                    "commits during the second upgrade",
		"finalized_commits":                         "commits after finalizing",
		"metadata_version_raised_before_finalizing": "metadata.version rose before finalizing",
		"metadata_version_raised":                   "metadata.version rose",
		"transaction_version_raised":                "transaction.version rose",
		"exits_before_finalizing":                   "nodes that exited before finalizing",
	},
}

const oldVersion = "3.9.1"

var rolls = []string{"upgraded", "downgraded", "upgraded_again"}

func runUpgrade(t *lab.T) {
	newVersion, ids := broker.Version(t), broker.IDs(t)
	if strings.HasPrefix(newVersion, "3.") {
		t.Skip("it upgrades from %s to the run's Kafka, which must be 4.0 or later", oldVersion)
	}
	ledger := placed(t, nil, ids...)
	partition := topic.Watch(t, ledger)
	moreEnded, stop := transact(t, ledger)

	for i, version := range []string{newVersion, oldVersion, newVersion} {
		t.Step("restart each node on %s", version)
		for _, id := range ids {
			fault.Upgrade(t, fault.Broker(id), version)
			t.Within("the cluster is whole again", fault.Healed)
			t.Within("every replica is in sync", partition.ISR(replicas))
			t.Within("transactions go on", moreEnded())
		}
		t.Mark(rolls[i])
	}

	t.Step("finalize")
	fault.Finalize(t)
	t.Within("transactions go on", moreEnded())
	stop()
	topic.ReadCommitted(t, ledger, "final")

	t.Step("try the old version")
	fault.Upgrade(t, fault.Broker(ids[0]), oldVersion)
	t.Within("the old version gives up", fault.Broker(ids[0]).Exited)
	t.Mark("refused")
}

// transact commits and aborts in turn, until stop. Each condition from moreEnded holds after one more of each.
func transact(t *lab.T, to *topic.Topic) (moreEnded func() lab.Condition, stop func()) {
	settings := client.Producer{TransactionalID: "ledger"}
	producer := load.NewProducer(t, to, settings)
	var ended atomic.Int64
	stopping, stopped := make(chan struct{}), make(chan struct{})
	t.Go(func() error {
		defer close(stopped)
		for {
			for _, end := range []func(*load.Producer, *lab.T){(*load.Producer).Commit, (*load.Producer).Abort} {
				producer.Begin(t)
				producer.Send(t, load.Spec{Count: 5, Size: recordSize, Every: 20 * time.Millisecond})
				end(producer, t)
				// franz-go gives up on a commit or an abort while the brokers still name a coordinator that has just gone.
				if producer.InDoubt() {
					producer = load.NewProducer(t, to, settings)
				}
				ended.Add(1)
			}
			select {
			case <-stopping:
				return nil
			default:
			}
		}
	})
	moreEnded = func() lab.Condition {
		goal := ended.Load() + 3 // One may be under way.
		return func(context.Context) error {
			if lack := goal - ended.Load(); lack > 0 {
				return fmt.Errorf("%d more must end", lack)
			}
			return nil
		}
	}
	return moreEnded, func() { close(stopping); <-stopped }
}

func judgeUpgrade(e *check.Evidence, v *check.Verdict) {
	finalized := e.Require(history.Fault, "finalize")
	raised := func(e *check.Evidence, feature string) int {
		return e.Where(func(seen history.Event) bool { return seen.Settings["feature "+feature] != "" }).Count(history.Version)
	}
	committed := func(from, to time.Duration) int {
		return e.Between(from, to).Where(func(end history.Event) bool { return end.Name == "commit" && end.Status == history.Acked }).Count(history.Transaction)
	}
	var began time.Duration
	for _, roll := range rolls {
		v.ExpectAtLeast(roll+"_commits", committed(began, e.Marked(roll)), 1)
		began = e.Marked(roll)
	}
	v.ExpectAtLeast("finalized_commits", committed(finalized.T, check.Forever), 1)
	v.Expect("metadata_version_raised_before_finalizing", raised(e.Between(0, finalized.Start), "metadata.version") > 0, false)
	v.Expect("metadata_version_raised", raised(e, "metadata.version") > 0, true)
	v.Expect("transaction_version_raised", raised(e, "transaction.version") > 0, true)
	v.Expect("exits_before_finalizing", e.Between(0, finalized.Start).Count(history.Exit), 0)
	e.Require(history.Mark, "refused")

	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, 1)
	v.Given("the final read is whole", check.Log(e, "final").Complete, true)
	v.Count("errors", check.Sends(e).Failed())
	v.Count("transactions_in_doubt", e.Where(func(end history.Event) bool { return end.Status == history.Unknown }).Count(history.Transaction))
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
	v.Duration("outage", check.LongestOutage(e))
}
