package conform

import (
	"errors"
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

const records = 200

// groupCheck runs steps on a topic with 200 records, and expects each to be processed once. A judge may expect more.
func groupCheck(name, claim, method string, steps func(*lab.T, *topic.Topic), judge func(*check.Evidence, *check.Verdict)) *lab.Experiment {
	return &lab.Experiment{
		Name: "conform/" + name, Claim: claim, Method: method, Needs: lab.Needs{Groups: true}, Writes: small,
		Handlers: map[string]lab.Handler{
			"copy": func(call *lab.Call) error { return call.Send(call.Key, call.Value) },
			"fail once": func(call *lab.Call) error {
				if call.ID == records/2 && call.Try == 1 {
					return errors.New("the first try fails")
				}
				return nil
			},
		},
		Run: func(t *lab.T) {
			input := topic.Create(t, topic.Spec{Partitions: 2})
			load.NewProducerOf(t, driver.Franz, input, client.Producer{}).Send(t, load.Spec{Count: records, Key: load.Numbered("k")})
			steps(t, input)
		},
		Judge: func(e *check.Evidence, v *check.Verdict) {
			v.Never("two_owners", check.Ownership(e).TwoOwners())
			v.Expect("processed", check.Delivery(e).Processed(), fmt.Sprint("0-", records-1))
			v.Expect("duplicated", check.Delivery(e).Duplicated(), "none")
			v.Expect("evictions", check.Ownership(e).Evictions(), 0)
			judge(e, v)
		},
	}
}

func drain(t *lab.T, group *worker.Group) {
	t.Within("the group catches up", group.CaughtUp)
	group.Stop()
}

var rebalance = groupCheck("rebalance", "A member can commit when its partitions are revoked, and close leaves the group.",
	"A member that commits only at a rebalance or at the end reads 200 records. A second joins meanwhile.",
	func(t *lab.T, input *topic.Topic) {
		group := worker.NewGroup(t, input, worker.Spec{Work: 20 * time.Millisecond, Commit: worker.After(2 * records)})
		second := group.Prepare("second")
		t.Within("the first is reading", group.Start("first").Processed(10))
		second.Join()
		t.Within("the group is stable", group.Stable)
		drain(t, group)
		group.RecordMembership()
	},
	func(e *check.Evidence, v *check.Verdict) {
		v.ExpectAtLeast("revocations", e.Actor("first").Count(history.Revoke), 2)
		for described := range e.Events(history.Membership) {
			v.Expect("members_after_close", described.Count, 0)
		}
	})

var twoClients = groupCheck("two-clients", "One driver runs two consumers at once.", "Start two members in one worker.",
	func(t *lab.T, input *topic.Topic) {
		group := worker.NewGroup(t, input, worker.Spec{Commit: worker.After(10)})
		group.Start("pair", worker.Members(2))
		t.Within("the group is stable", group.Stable)
		t.Mark("stable")
		drain(t, group)
	},
	func(e *check.Evidence, v *check.Verdict) {
		v.Expect("owners", len(check.Ownership(e).At(e.Marked("stable"))), 2)
	})

var seek = groupCheck("seek", "After seek, the next poll begins at that offset.", "The handler fails once on record 100, so the worker goes back to it.",
	func(t *lab.T, input *topic.Topic) {
		group := worker.NewGroup(t, input, worker.Spec{Handler: "fail once", Commit: worker.After(10), Consumer: client.Consumer{PollRecords: 7}})
		group.Start("member")
		drain(t, group)
	},
	func(e *check.Evidence, v *check.Verdict) { v.Expect("failures", e.Count(history.Stumble), 1) })

func judgeNoClientErrors(e *check.Evidence, v *check.Verdict) {
	v.Expect("client_errors", e.Count(history.ClientError), 0)
}

var pause = groupCheck("pause", "A paused consumer goes on polling, and loses no record.", "The worker pauses after each poll, and commits from another thread.",
	func(t *lab.T, input *topic.Topic) {
		group := worker.NewGroup(t, input, worker.Spec{Work: time.Millisecond, Handoff: worker.Paused, Commit: worker.After(1), Consumer: client.Consumer{PollRecords: 20}})
		group.Start("member")
		drain(t, group)
	},
	judgeNoClientErrors)

var autoCommit = groupCheck("auto-commit", "The library commits by itself, and with marks if it declares them.", "Read 200 records, and make no commit.",
	func(t *lab.T, input *topic.Topic) {
		var spec worker.Spec
		if t.ClientHas(client.MarkedAutoCommit) {
			spec.Consumer.AutoCommit = client.Marked
		}
		group := worker.NewGroup(t, input, spec)
		group.Start("member")
		drain(t, group)
	},
	judgeNoClientErrors)

var relay = groupCheck("relay", "A transaction commits a consumer's offsets with its output.", "Copy 200 records to another topic, in transactions of 50.",
	func(t *lab.T, input *topic.Topic) {
		if !t.ClientHas(client.Transactions) {
			t.Skip("%s has no transactions", t.Client())
		}
		t.Must(attempt.Env(t).TryTransactions(t.Context()))
		output := topic.Create(t.Case("output"), topic.Spec{Partitions: 1})
		group := worker.NewGroup(t, input, worker.Spec{Handler: "copy", Output: output, Transactional: true, Commit: worker.After(50)})
		group.Start("relay")
		drain(t, group)
		topic.ReadCommitted(t, output, "final")
	},
	func(e *check.Evidence, v *check.Verdict) {
		v.Expect("outputs", len(check.Log(e, "final").Numbers()), records)
	})
