package replication

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var uncleanElection = &lab.Experiment{
	Name:  "replication/unclean-election",
	Claim: "When the only replica in sync dies, the partition is offline until it returns. An unclean election ends that sooner, and loses records that acks=all had confirmed.",
	Method: "Two partitions have 2 replicas and min.insync.replicas=1. Stop their follower, write 100 records to each with acks=all, kill " +
		"their leader, and start the follower. One partition gets an unclean election; the other waits for the old leader.",
	Cure:     []lab.Remedy{{What: "Give the topic 3 replicas and min.insync.replicas=2, and leave unclean.leader.election.enable=false."}},
	Takes:    18 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill, lab.Stop}, Topology: lab.Split},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 60_000},
	Run:      runUncleanElection,
	Judge:    judgeUncleanElection,
	Revision: 1,
	Labels:   map[string]string{"offline_until_leader_returns": "offline until the leader returned"},
}

func runUncleanElection(t *lab.T) {
	t.Step("stop the follower, and write to the leader alone")
	unclean, clean := t.Case("unclean"), t.Case("clean")
	elected, waiting := newPair(unclean, 1), newPair(clean, 1)
	leader, follower := elected.leader, elected.follower
	fault.Stop(t, follower)
	t.Reach("the ISR is 1", elected.ISR(1))
	t.Reach("the other ISR is 1", waiting.ISR(1))
	load.Send(unclean, elected.Topic, hundred)
	load.Send(clean, waiting.Topic, hundred)

	t.Step("kill -9 the leader, and start the follower")
	fault.Kill(t, leader)
	fault.Start(t, follower)
	t.Reach("the follower has joined", follower.Joined)
	t.Within("the partition is offline", elected.Offline)
	t.Within("the other partition is offline", waiting.Offline)

	t.Step("elect the follower for one partition")
	topic.ElectUncleanly(unclean, elected.Topic)
	t.Within("the follower leads", elected.LedByOtherThan(int32(leader)))
	load.Send(unclean, elected.Topic, hundred)

	t.Step("start the old leader")
	t.Mark("old leader starts")
	fault.Start(t, leader)
	t.Within("both replicas are in sync", elected.ISR(2))
	t.Within("both replicas of the other are in sync", waiting.ISR(2))
	topic.Read(unclean, elected.Topic, "final")
	topic.Read(clean, waiting.Topic, "final")
}

func judgeUncleanElection(e *check.Evidence, v *check.Verdict) {
	unclean, clean := e.Case("unclean"), e.Case("clean")
	election := unclean.Require(history.Request, "elect-leaders")
	e.Require(history.Fault, "stop")
	e.Require(history.Fault, "kill")
	v.Given("records acknowledged", check.Sends(e).Acked, 3*atRisk)
	v.Given("the election's error code", election.Code, 0)

	v.Expect("clean_offline_until_leader_returns", check.Replication(clean).Between(0, e.Marked("old leader starts")).Last().Leader < 0, true)
	v.Expect("clean_lost", len(check.Log(clean, "final").Lost()), 0)
	lost := check.Log(unclean, "final").Lost()
	v.Expect("unclean_lost", len(lost), atRisk)
	v.Shown(check.Lost, len(lost), check.BlameSettings, "After an unclean election, the log lacks the records %v, which acks=all had confirmed.", lost)
	v.ExpectAnomalies(check.Anomalies(e), truncation, nil)
}
