package replication

import (
	"fmt"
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

var eligibleLeaders = &lab.Experiment{
	Name:  "replication/eligible-leaders",
	Claim: "A replica that left when the ISR fell below its minimum stays eligible (KIP-966), and is elected with every committed record. With the feature off, the partition stays offline.",
	Method: "With 2 replicas and min.insync.replicas=2, write 100 records with acks=all, stop the follower, and write 100 with acks=1. Kill the leader, " +
		"and start the follower. The log is read once the old leader is back too. Then do the same on a cluster with eligible.leader.replicas.version=0, and watch it for a broker session.",
	Cure:     []lab.Remedy{{What: "Set the feature eligible.leader.replicas.version=1. Clusters that were first formatted by 4.1 or later have it."}},
	Takes:    25 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill, lab.Stop}, Topology: lab.Split, OwnCluster: true},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 80_000},
	Run:      runEligibleLeaders,
	Judge:    judgeEligibleLeaders,
	Revision: 1,
	Labels: map[string]string{
		"on_eligible_replicas": "eligible replicas, with the feature on", "on_leaders": "leaders, with the feature on",
		"on_surviving_records": "records that survive, with the feature on", "off_eligible_replicas": "eligible replicas, with the feature off",
		"off_offline": "the partition stays offline, with the feature off",
	},
}

const eligibility = "eligible.leader.replicas.version"

func runEligibleLeaders(t *lab.T) {
	if broker.Feature(t, eligibility) == 0 {
		t.Skip("the cluster has %s=0; it is on from Kafka 4.1", eligibility)
	}
	on := t.Case("on")
	payments := outliveLeader(on)
	t.Within("the follower is elected", payments.Online)
	on.Mark("elected")
	// Below the minimum ISR the high watermark stands still, and the follower's may be behind the records that it has.
	fault.Start(t, payments.leader)
	t.Within("both replicas are in sync", payments.ISR(2))
	topic.Read(on, payments.Topic, "final")

	t.Step("boot a cluster with the feature off")
	off := broker.Boot(t.Case("off"), broker.Spec{Topology: lab.Split, Features: map[string]int{eligibility: 0}})
	outliveLeader(off)
	off.Elapse(off.Timer("broker.session.timeout.ms"))
	off.Mark("watched")
}

func outliveLeader(t *lab.T) pair {
	t.Step("stop the follower")
	payments := newPair(t, 2)
	load.Send(t, payments.Topic, hundred)
	fault.Stop(t, payments.follower)
	t.Reach("the ISR is 1", payments.ISR(1))
	t.Mark("below the minimum")
	load.NewProducer(t, payments.Topic, client.Producer{Acks: client.AcksLeader}).Send(t, hundred)

	t.Step("kill -9 the leader, and start the follower")
	fault.Kill(t, payments.leader)
	t.Reach("the partition is offline", payments.Offline)
	fault.Start(t, payments.follower)
	t.Reach("the follower has joined", payments.follower.Joined)
	return payments
}

func judgeEligibleLeaders(e *check.Evidence, v *check.Verdict) {
	on, off := e.Case("on"), e.Case("off")
	eligible := func(e *check.Evidence) int {
		e.Require(history.Fault, "stop")
		e.Require(history.Fault, "kill")
		return len(check.Replication(e).Between(0, e.Marked("below the minimum")).Last().ELR)
	}
	log := check.Log(on, "final")
	v.Given("records acknowledged", check.Sends(e).Acked, 4*atRisk)

	v.Expect("on_eligible_replicas", eligible(on), 1)
	v.Expect("on_leaders", check.Replication(on).Between(0, on.Marked("elected")).Leaders(), 2)
	// The rest were sent with acks=1, and were never readable.
	v.Expect("on_surviving_records", check.Numbers(log.Numbers()), fmt.Sprint("0-", atRisk-1))
	v.Expect("off_eligible_replicas", eligible(off), 0)
	v.Expect("off_offline", check.Replication(off).Between(0, off.Marked("watched")).Last().Leader < 0, true)
}
