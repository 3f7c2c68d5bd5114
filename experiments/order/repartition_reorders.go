package order

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var repartitionReorders = &lab.Experiment{
	Name:  "order/repartition-reorders",
	Claim: "Growing a topic over an unread backlog lets a moved key's new event overtake its old one; draining first prevents that.",
	Method: "Write one event for each of user-0 to user-599 to 3 partitions, grow to 6, and write another for the last 60 users. Two consumers " +
		"then read it all, at 10 ms a record. In the control, a consumer drains the backlog before the topic grows.",
	Cure:   []lab.Remedy{drainBeforeGrowing},
	Takes:  12 * time.Second,
	Needs:  lab.Needs{Groups: true, Growth: true},
	Writes: lab.Writes{Topics: 2, Partitions: 12, Bytes: 16_000},
	Run:    runRepartitionReorders,
	Judge:  judgeRepartitionReorders,
}

const backlog, returning = 600, 60

func runRepartitionReorders(t *lab.T) {
	prepare := func(t *lab.T) (*topic.Topic, *worker.Group) {
		accounts := topic.Create(t, topic.Spec{Partitions: 3})
		load.Send(t, accounts, load.Spec{Count: backlog, Key: load.Numbered("user-")})
		return accounts, worker.NewGroup(t, accounts, worker.Spec{Work: work, Commit: worker.After(100)})
	}
	growAndRead := func(t *lab.T, accounts *topic.Topic, group *worker.Group, prefix string) {
		topic.Grow(t, accounts, 6)
		load.Send(t, accounts, load.Spec{Count: returning, Key: func(i int) string { return fmt.Sprint("user-", backlog-returning+i) }})
		group.StartStable(prefix, 2)
		t.Within("the group catches up", group.CaughtUp)
		group.Stop()
	}
	hasty, drained := t.Case("hasty"), t.Case("drained")

	t.Step("write both backlogs, and start to drain one")
	hastyTopic, hastyGroup := prepare(hasty)
	drainedTopic, drainedGroup := prepare(drained)
	drainedGroup.Start("drainer")

	t.Step("grow the other at once")
	growAndRead(hasty, hastyTopic, hastyGroup, "hasty")

	t.Step("grow the drained one")
	t.Within("the backlog is drained", drainedGroup.CaughtUp)
	drainedGroup.Stop()
	growAndRead(drained, drainedTopic, drainedGroup, "drained")
}

func judgeRepartitionReorders(e *check.Evidence, v *check.Verdict) {
	hasty := e.Case("hasty")
	v.Given("records acknowledged", check.Sends(e).Acked, 2*(backlog+returning))
	v.Given("consumers that worked on the backlog", len(check.Delivery(hasty).Workers()), 2)

	moved := len(check.Placement(hasty).Split())
	v.Fact("moved_keys", moved)
	overtaken := len(check.Overtaken(hasty))
	v.ExpectThat("hasty_out_of_order", 1 <= overtaken && overtaken <= moved, fmt.Sprintf("1 to %d, the moved keys", moved), overtaken)
	v.Count("hasty_out_of_order", overtaken)
	v.Shown(check.KeyReordered, overtaken, check.BlameSettings, "After the topic grew over an unread backlog, %d records were processed behind later ones with their keys.", overtaken)
	v.Expect("drained_out_of_order", len(check.Overtaken(e.Case("drained"))), 0)
	v.Expect("lost", len(check.Delivery(e).Lost()), 0)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
