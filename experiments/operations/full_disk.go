package operations

import (
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

var fullDisk = &lab.Experiment{
	Name:  "operations/full-disk",
	Claim: "A broker whose disk is full exits. Another replica takes over, and nothing is lost. A partition with one replica stalls until there is room again.",
	Method: "A broker leads a partition with 3 replicas, and one with a single replica. Each gets 100 records a second. " +
		"The broker's writes then fail with ENOSPC. Once sends go on elsewhere, it gets room, and is started again.",
	Cure:   []lab.Remedy{threeReplicas, {What: "Bound each partition with retention.bytes, since replicas fill their disks at the same pace."}},
	Takes:  20 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Idempotence: true, Faults: []lab.Fault{lab.FillDisk}, Topology: lab.Split},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 3_000_000},
	Run:    runFullDisk,
	Judge:  judgeFullDisk,
	Labels: map[string]string{
		"brokers_that_exited":         "brokers that exited",
		"replicated_acked_while_full": "records acknowledged meanwhile, with 3 replicas",
		"single_acked_while_full":     "records acknowledged meanwhile, with 1 replica",
	},
}

func runFullDisk(t *lab.T) {
	t.Step("send 100 records a second")
	safe, control, ids := t.Case("replicated"), t.Case("single"), broker.IDs(t)[:replicas]
	replicated, single, leader := placed(safe, nil, ids...), placed(control, nil, ids[0]), fault.Broker(ids[0])
	partition := topic.WatchFrom(safe, replicated, ids[1])
	began := t.Now()
	stream, stalled := steadily(safe, replicated), steadily(control, single)

	t.Step("fill the leader's disk")
	fault.FillDisk(t, leader)
	dueBefore := int((t.Now()-began)/steadyPace) + 1 // Any number of these may still be waiting.
	t.Within("the leader exits", leader.Exited)
	t.Within("another broker leads", partition.LedByOtherThan(ids[0]))
	t.Within("sends go on", stream.Ended(dueBefore+20))

	t.Step("make room")
	fault.Heal(t, leader)
	t.Within("every replica is in sync", partition.ISR(replicas))
	stream.Stop()
	stalled.Stop()
	topic.Read(safe, replicated, "final")
	topic.Read(control, single, "final")
}

func judgeFullDisk(e *check.Evidence, v *check.Verdict) {
	full, room := e.Require(history.Fault, "fill-disk").T, e.Require(history.Fault, "heal").Start
	ackedWhileFull := func(name string) int {
		return check.Sends(e.Case(name).Between(full, room).Where(func(send history.Event) bool { return send.Start > full })).Acked
	}
	v.Expect("brokers_that_exited", e.Count(history.Exit), 1)
	v.ExpectAtLeast("replicated_acked_while_full", ackedWhileFull("replicated"), 1)
	v.Expect("single_acked_while_full", ackedWhileFull("single"), 0)
	expectUnharmed(e, v, "replicated")
	v.Expect("single_lost", len(check.Log(e.Case("single"), "final").Lost()), 0)
	v.Duration("outage", check.LongestOutage(e.Case("replicated")))
}
