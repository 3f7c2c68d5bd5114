package group

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var coordinatorKill = &lab.Experiment{
	Name:  "group/coordinator-kill",
	Claim: "When a group's coordinator is killed, another broker takes over with every committed offset, and the group reads on.",
	Method: "Three consumers read and commit 600 records. The broker that leads the group's partition of __consumer_offsets gets SIGKILL. Its successor is asked for " +
		"the offsets, and 600 more records are sent. As the control, a new group reads from the start: it shows what lost offsets would do.",
	Cure:   []lab.Remedy{{What: "Leave the broker's offsets.topic.replication.factor at 3. It counts only when __consumer_offsets is first made."}},
	Takes:  16 * time.Second,
	Needs:  lab.Needs{Groups: true, Replicas: 3, Faults: []lab.Fault{lab.Kill}},
	Writes: lab.Writes{Topics: 1, Partitions: 6, Bytes: 10_000},
	Run:    runCoordinatorKill,
	Judge:  judgeCoordinatorKill,
	Labels: map[string]string{"read_again": "records read again"},
}

func runCoordinatorKill(t *lab.T) {
	t.Step("read and commit 600 records")
	queue := topic.Create(t, topic.Spec{Partitions: partitions, Replicas: 3})
	spec := atLeastOnce()
	spec.Name = "survivors"
	group := worker.NewGroup(t, queue, spec)
	group.StartStable("consumer", 3)
	load.Send(t, queue, orders(0))
	t.Reach("the group has committed them", group.CaughtUp)
	group.RecordCommitted("before")

	t.Step("kill -9 the coordinator")
	old := group.Coordinator()
	fault.Kill(t, fault.Broker(old))
	t.Within("another broker coordinates", group.CoordinatedByOtherThan(old))
	t.Mark("taken over")
	group.RecordCommitted("after")

	t.Step("read 600 more")
	load.Send(t, queue, orders(0))
	control := worker.NewGroup(t, queue, worker.Spec{Name: "control", Commit: worker.After(100)})
	control.Start("newcomer")
	drain(t, group)
	drain(t, control)
}

func judgeCoordinatorKill(e *check.Evidence, v *check.Verdict) {
	killed := e.Require(history.Fault, "kill")
	group, before := e.Group("survivors"), check.Offsets(e, "before")
	v.Given("records acknowledged", check.Sends(e).Acked, 2*records)
	v.Given("offsets committed before the kill", len(before), partitions)
	v.Never("two_owners", check.Ownership(e).TwoOwners())

	// readAgain is how many of the records from before the kill a group processed after it.
	readAgain := func(group *check.Evidence) int {
		return group.Between(killed.Start, check.Forever).Where(func(event history.Event) bool { return event.ID < records }).Count(history.Process)
	}
	v.Expect("offsets_after", check.Offsets(e, "after"), before)
	v.Expect("lost", len(check.Delivery(group).Lost()), 0)
	v.Expect("read_again", readAgain(group), 0)
	v.Expect("control_read_again", readAgain(e.Group("control")), records)
	v.Count("partitions_revoked", len(check.Ownership(group).Interrupted(killed.Start, e.Marked("caught up"))))
	v.Duration("takeover", e.Marked("taken over")-killed.Start)
}
