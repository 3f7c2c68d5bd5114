package replication

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var slowFollower = &lab.Experiment{
	Name:  "replication/slow-follower",
	Claim: "A follower that heartbeats but cannot fetch holds acks=all up until replica.lag.time.max.ms has passed. Then it leaves the ISR, and sends go on.",
	Method: "A producer with acks=all sends every 100 ms. A proxy holds back one follower's fetches and nothing else, " +
		"until it has left the ISR. It is then let through, and rejoins.",
	Cure: []lab.Remedy{{
		What: "Give sends longer than 1.5 times the broker's replica.lag.time.max.ms, or lower that.",
		Java: "delivery.timeout.ms=120000", Librdkafka: "delivery.timeout.ms=120000", FranzGo: "RecordDeliveryTimeout(2*time.Minute)",
	}},
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Cut}, Topology: lab.Split},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 120_000},
	Run:      runSlowFollower,
	Judge:    judgeSlowFollower,
	Revision: 1,
}

func runSlowFollower(t *lab.T) {
	t.Timer("replica.lag.time.max.ms")

	t.Step("send every 100 ms")
	payments := replicated(t, 2)
	partition := topic.Watch(t, payments)
	producer := warmProducer(t, payments, client.Producer{DeliveryTimeout: 2 * time.Minute})
	probe := producer.Start(t, load.Spec{Every: probeInterval, Size: recordSize, Histogram: "send"})
	t.Reach("the probe is running", probe.Ended(5))

	t.Step("hold a follower's fetches back")
	follower := partition.Followers()[0]
	cut := starve(t, follower, partition.Leader())
	t.Within("the ISR is 2", partition.ISR(2))
	t.Within("the follower is not fenced", fault.Broker(follower).Joined)
	t.Within("sends go on", probe.MoreEnded(10))

	t.Step("let it through")
	cut.Heal()
	t.Within("it is back in the ISR", partition.ISR(3))
	probe.Stop()
	topic.Read(t, payments, "final")
}

func judgeSlowFollower(e *check.Evidence, v *check.Verdict) {
	cut := e.Require(history.Fault, "cut")
	states, sends := check.Replication(e), check.Sends(e.Case(""))
	shrunk, _ := states.FirstWithISR(2)
	givenFullISR(e, v, "cut")
	v.GivenAtLeast("fetches held back", int(cut.Count), 1)
	v.Given("leaders", states.Leaders(), 1)

	// Lag runs from the last fetch that was level with the leader, and is checked twice in each period.
	lag := e.Timer("replica.lag.time.max.ms")
	soonest, latest := lag-time.Second, lag+lag/2+margin
	v.ExpectBetween("isr_shrink", shrunk-cut.Start, soonest, latest)
	v.ExpectBetween("slowest_send", sends.Slowest, soonest-probeInterval, latest)
	v.Expect("errors", sends.Failed(), 0)
	expectIntact(e, v)
}
