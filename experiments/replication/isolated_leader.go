package replication

import (
	"slices"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var isolatedLeader = &lab.Experiment{
	Name:  "replication/isolated-leader",
	Claim: "A leader that is cut off from its peers goes on confirming acks=1, and truncates those records when it returns; it confirms nothing with acks=all.",
	Method: "A proxy cuts the leader from the other brokers and the controller, but not from its clients. One producer sends 100 records with " +
		"acks=1, and another one record with acks=all, a 5 s timeout and no retries. Once a follower leads, the cut is healed.",
	Cure:     []lab.Remedy{waitForAllReplicas},
	Takes:    9 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Cut}, Topology: lab.Split},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 61_000},
	Run:      runIsolatedLeader,
	Judge:    judgeIsolatedLeader,
	Revision: 1,
}

func runIsolatedLeader(t *lab.T) {
	t.Step("connect two producers")
	payments := replicated(t, 2)
	leader := topic.Leaders(t, payments)[0]
	others := slices.DeleteFunc(broker.IDs(t), func(id int32) bool { return id == leader })
	partition := topic.WatchFrom(t, payments, others[0])
	one := warmProducer(t, payments, client.Producer{Acks: client.AcksLeader})
	all := warmProducer(t, payments, client.Producer{DeliveryTimeout: deliveryTimeout, NoRetries: true})

	t.Step("cut the leader off, and send to it")
	cut := network.Cut(t, network.Around(fault.Broker(leader)))
	one.Send(t.Case("acks_1"), hundred)
	t.Mark("acks=1 has ended")
	all.Send(t.Case("acks_all"), onePayment)
	t.Within("another broker leads", partition.LedByOtherThan(leader))

	t.Step("heal")
	cut.Heal()
	t.Within("the old leader is back in the ISR", partition.ISR(3))
	load.Send(t.Case("afterwards"), payments, hundred)
	topic.Read(t, payments, "final")
}

func judgeIsolatedLeader(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "cut")
	e.Case("acks_all").Require(history.Send, "")
	v.Given("leaders while acks=1 was sent", check.Replication(e).Between(0, e.Marked("acks=1 has ended")).Leaders(), 1)

	v.Expect("acks_1_acked", check.Sends(e.Case("acks_1")).Acked, atRisk)
	lost := lostOf(e, "acks_1")
	v.Expect("acks_1_lost", lost, atRisk)
	v.Shown(check.Lost, lost, check.BlameSettings, "After the leader was cut off from its peers, the log lacks %d records that it acknowledged with acks=1.", lost)
	v.Expect("acks_all_acked", check.Sends(e.Case("acks_all")).Acked, 0)
	expectTruncation(e, v)
}
