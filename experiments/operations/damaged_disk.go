package operations

import (
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var damagedDisk = &lab.Experiment{
	Name:  "operations/damaged-disk",
	Claim: "A broker that comes back with an empty disk, or a damaged log, copies what it lacks from the other replicas. What only it had is gone, and nothing says so.",
	Method: "A broker leads a partition with 3 replicas, and one with a single replica. Write 100 records to each, kill -9 the broker, and wipe its disk. " +
		"Once it is in sync again, make it the leader, and read both. Then do the same to another broker, with one damaged byte in each log.",
	Cure:   []lab.Remedy{threeReplicas},
	Takes:  30 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.WipeDisk, lab.CorruptLog}, Topology: lab.Split},
	Writes: lab.Writes{Topics: 4, Partitions: 4, Bytes: 80_000},
	Run:    runDamagedDisk,
	Judge:  judgeDamagedDisk,
}

func runDamagedDisk(t *lab.T) {
	ids := broker.IDs(t)
	t.Step("wipe a broker's disk")
	damage(t, "wiped", fault.WipeDisk, ids[0], ids[1], ids[2])
	t.Step("damage another's logs")
	damage(t, "corrupt", fault.CorruptLog, ids[1], ids[2], ids[0])
}

func damage(t *lab.T, name string, strike func(*lab.T, fault.Broker), ids ...int32) {
	safe, control, victim := t.Case(name), t.Case(name+"_single"), fault.Broker(ids[0])
	replicated, single := placed(safe, nil, ids...), placed(control, nil, ids[0])
	load.Send(safe, replicated, hundred)
	load.Send(control, single, hundred)
	strike(t, victim)
	fault.Start(t, victim)
	t.Within("the cluster is whole again", fault.Healed)
	topic.Place(safe, replicated, ids...) // So that the read is of the victim's own copy.
	// If the controller lets a broker back in before it has heard of its new disk, it elects no leader for a lone replica until asked.
	topic.Place(control, single, ids[0])
	topic.Read(safe, replicated, "final")
	topic.Read(control, single, "final")
}

func judgeDamagedDisk(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "wipe-disk")
	e.Require(history.Fault, "corrupt-log")
	v.Given("records acknowledged", check.Sends(e).Acked, 4*atRisk)
	expectUnharmed(e, v, "wiped")
	expectUnharmed(e, v, "corrupt")

	wiped, corrupt := check.Log(e.Case("wiped_single"), "final").Lost(), check.Log(e.Case("corrupt_single"), "final").Lost()
	v.Expect("wiped_single_lost", len(wiped), atRisk)
	v.ExpectAtLeast("corrupt_single_lost", len(corrupt), 1)
	v.Shown(check.Lost, len(corrupt), check.BlameSettings, "For one damaged byte, a partition with one replica lost the records %v.", corrupt)
}
