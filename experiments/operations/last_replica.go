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

var lastReplica = &lab.Experiment{
	Name: "operations/last-replica",
	Claim: "When the last replica in sync loses its power, it comes back as leader without records that acks=all had confirmed, and its follower drops them too. " +
		"Eligible leader replicas (KIP-966) prevent that.",
	Method: "With 2 replicas and min.insync.replicas=2, write 100 records with acks=all. Stop the follower, and cut the leader's power. Start the leader, " +
		"and then the follower. Do so on the run's cluster, and on one with eligible.leader.replicas.version=0.",
	Cure:   []lab.Remedy{{What: "Set the feature eligible.leader.replicas.version=1. Clusters that were first formatted by 4.1 or later have it."}},
	Takes:  35 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.PowerCut, lab.Stop}, Topology: lab.Split, OwnCluster: true},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 40_000},
	Run:    runLastReplica,
	Judge:  judgeLastReplica,
	Labels: map[string]string{"on_lost": "records lost, with the feature on", "off_lost": "records lost, with the feature off"},
}

const eligibility = "eligible.leader.replicas.version"

func runLastReplica(t *lab.T) {
	if broker.Feature(t, eligibility) == 0 {
		t.Skip("the cluster has %s=0; it is on from Kafka 4.1", eligibility)
	}
	cutLastReplica(t.Case("on"))
	t.Step("boot a cluster with the feature off")
	cutLastReplica(broker.Boot(t.Case("off"), broker.Spec{Topology: lab.Split, Features: map[string]int{eligibility: 0}}))
}

func cutLastReplica(t *lab.T) {
	t.Step("write, and stop the follower")
	ids := broker.IDs(t)
	leader, follower := fault.Broker(ids[0]), fault.Broker(ids[1])
	payments := placed(t, nil, ids[0], ids[1])
	partition := topic.WatchFrom(t, payments, ids[2])
	load.Send(t, payments, hundred)
	fault.Stop(t, follower)
	t.Reach("the ISR is 1", partition.ISR(1))

	t.Step("cut the leader's power, and start both")
	fault.PowerCut(t, leader)
	fault.Start(t, leader)
	t.Reach("the old leader has joined", leader.Joined)
	fault.Start(t, follower)
	t.Within("both replicas are in sync", partition.ISR(2))
	topic.Read(t, payments, "final")
}

func judgeLastReplica(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 2*atRisk)
	for _, name := range []string{"on", "off"} {
		v.GivenAtLeast("bytes that the leader lost: "+name, int(e.Case(name).Require(history.Fault, "power-cut").Count), 1)
	}
	expectUnharmed(e, v, "on")
	lost := check.Log(e.Case("off"), "final").Lost()
	v.ExpectAtLeast("off_lost", len(lost), 1)
	v.Shown(check.Lost, len(lost), check.BlameSettings, "Without eligible leader replicas, one broker's power cut took the records %v, which two had stored.", lost)
}
