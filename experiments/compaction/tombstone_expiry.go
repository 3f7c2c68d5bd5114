package compaction

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var tombstoneExpiry = &lab.Experiment{
	Name:  "compaction/tombstone-expiry",
	Claim: "A later cleaning removes a tombstone, so a reader that is away for longer than delete.retention.ms keeps the deleted value for ever.",
	Method: "Two groups read 100 updates for each of 10 keys, and the slow one stops. Delete k9, which the prompt one sees. Keep writing, so that segments " +
		"roll and the cleaner returns, until k9 is gone; delete.retention.ms is 1 s. Then the slow group goes on.",
	Cure:     []lab.Remedy{{What: "Set the topic's delete.retention.ms above the longest time that a reader may be away. A reader that was away for longer must rebuild its state from nothing."}},
	Takes:    10 * time.Second,
	Needs:    lab.Needs{Groups: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 10_000},
	Run:      runTombstoneExpiry,
	Judge:    judgeTombstoneExpiry,
	Revision: 1,
	Labels: map[string]string{
		"reader_has_k9": "what a reader has for the deleted key", "k9_in_the_log": "the deleted key is in the log",
		"other_keys_in_the_log": "other keys in the log", "tombstone_lived": "time that the tombstone stayed",
	},
}

func runTombstoneExpiry(t *lab.T) {
	t.Step("two groups read 1,000 updates")
	table := createTable(t)
	load.Send(t, table, hundredUpdatesEach())
	prompt := worker.NewGroup(t, table, worker.Spec{Name: "prompt", Commit: worker.After(updates)})
	slow := worker.NewGroup(t, table, worker.Spec{Name: "slow", Commit: worker.After(updates)})
	prompt.Start("prompt")
	slow.Start("slow-before")
	t.Reach("the slow group has them", slow.CaughtUp)
	slow.Stop()

	t.Step("delete k9")
	producer := load.NewProducer(t, table, client.Producer{})
	producer.Send(t, deleteK9())
	t.Within("the prompt group has the tombstone", prompt.CaughtUp)
	prompt.Stop()
	topic.Read(t, table, "before")

	// An expired tombstone starts no cleaning: only new records in a closed segment do.
	t.Step("keep writing until the tombstone is gone")
	filler := producer.Start(t.Case("filler"), load.Spec{Every: 400 * time.Millisecond, Key: load.Cycle(rollingKey)})
	t.Within("k9 is gone", table.Lacks("k9"))
	t.Mark("gone")
	filler.Stop()
	topic.Read(t, table, "after")

	t.Step("the slow group returns")
	slow.Start("slow-after")
	t.Within("it catches up", slow.CaughtUp)
	slow.Stop()
}

func judgeTombstoneExpiry(e *check.Evidence, v *check.Verdict) {
	after := check.Log(e, "after")
	v.Given("sends that failed", check.Sends(e).Failed(), 0)
	e.Actor("slow-after").Require(history.Process, "")

	v.Expect("prompt_reader_has_k9", lastOfK9(e.Group("prompt")), "deleted")
	slow := lastOfK9(e.Group("slow"))
	v.Expect("slow_reader_has_k9", slow, "its old value")
	if slow != "deleted" {
		v.Shown(check.Lost, 1, check.BlameSettings, "After an absence beyond delete.retention.ms, a group never got the tombstone of k9, and kept its old value.")
	}
	keys := map[string]bool{}
	for _, r := range after.Records {
		if r.Key == nil {
			v.ExpectThat(fmt.Sprint("record ", r.ID), false, "a key", "none")
			continue
		}
		keys[*r.Key] = true
	}
	v.Expect("k9_in_the_log", keys["k9"], false)
	v.Expect("other_keys_in_the_log", len(keys), 10) // k0 to k8, and the filler.

	deleted := e.Where(func(event history.Event) bool { return event.Tombstone }).Require(history.Send, "")
	lived := e.Marked("gone") - deleted.T
	v.ExpectThat("tombstone_lived", lived >= segmentAge, "at least delete.retention.ms", lived)
	v.Duration("tombstone_lived", lived)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}

// lastOfK9 is what a group's own copy of the table holds for k9.
func lastOfK9(e *check.Evidence) string {
	state := "nothing"
	for r := range e.Events(history.Process) {
		switch {
		case r.Key == nil || *r.Key != "k9":
		case r.Tombstone:
			state = "deleted"
		default:
			state = "its old value"
		}
	}
	return state
}
