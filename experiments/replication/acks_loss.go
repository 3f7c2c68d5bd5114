package replication

import (
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var acksLoss = &lab.Experiment{
	Name:  "replication/acks-loss",
	Claim: "If the leader dies while its followers are behind, acks=0 and acks=1 lose records that were reported sent; acks=all loses none.",
	Method: "A proxy holds back both followers' fetches. Three producers, with acks 0, 1 and all, send 100 records each, and the leader " +
		"gets SIGKILL before the ISR can shrink. A follower is elected cleanly.",
	Cure:     []lab.Remedy{waitForAllReplicas},
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill, lab.Cut}, Topology: lab.Split},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 81_000},
	Run:      runAcksLoss,
	Judge:    judgeAcksLoss,
	Revision: 1,
	Labels:   map[string]string{"reported_sent": "records reported as sent"},
}

func runAcksLoss(t *lab.T) {
	t.Step("connect three producers")
	payments := replicated(t, 2)
	partition := topic.Watch(t, payments)
	none, one, all := warmProducer(t, payments, client.Producer{Acks: client.AcksNone}),
		warmProducer(t, payments, client.Producer{Acks: client.AcksLeader}), warmProducer(t, payments, client.Producer{})
	const warmUps = 3
	t.Reach("the leader has the warm-up records", payments.Stored(warmUps))
	topic.Read(t, payments, "before")

	t.Step("hold replication back, and send")
	leader := partition.Leader()
	var cuts []*network.Fault
	for _, follower := range partition.Followers() {
		cuts = append(cuts, starve(t, follower, leader))
	}
	none.Send(t.Case("acks_0"), hundred)
	one.Send(t.Case("acks_1"), hundred)
	waiting := all.Offer(t.Case("acks_all"), hundred)
	t.Reach("the leader has records of all three", payments.Stored(warmUps+2*atRisk+1))

	t.Step("kill -9 the leader")
	fault.Kill(t, fault.Broker(leader))
	t.Within("another broker leads", partition.LedByOtherThan(leader))
	for _, cut := range cuts {
		cut.Heal()
	}
	waiting.Stop()
	load.Send(t.Case("afterwards"), payments, hundred)
	topic.Read(t, payments, "final")
}

func judgeAcksLoss(e *check.Evidence, v *check.Verdict) {
	givenFullISR(e, v, "kill")
	e.Require(history.Fault, "cut")

	for _, setting := range []struct {
		name string
		lost int
	}{{"acks_0", atRisk}, {"acks_1", atRisk}, {"acks_all", 0}} {
		v.Expect(setting.name+"_reported_sent", check.Sends(e.Case(setting.name)).Acked, atRisk)
		v.Expect(setting.name+"_lost", lostOf(e, setting.name), setting.lost)
		lost := min(lostOf(e, setting.name), setting.lost)
		v.Shown(check.Lost, lost, check.BlameSettings, "After kill -9 of a leader whose followers were behind, the log lacks %d records that were reported as sent with %s.", lost, strings.Replace(setting.name, "_", "=", 1))
	}
	expectTruncation(e, v)
}
