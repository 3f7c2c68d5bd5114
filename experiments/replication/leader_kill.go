package replication

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var leaderKill = &lab.Experiment{
	Name:  "replication/leader-kill",
	Claim: "When the leader is killed under acks=all, sends wait until its session expires and a follower is elected; none is lost, repeated or reordered.",
	Method: "An idempotent producer sends 100 records a second with acks=all. The leader, which is not the active controller, gets SIGKILL. " +
		"The outage is the longest time in which sends were due and none was acknowledged. replication/acks-loss is the control that loses records.",
	Cure:     []lab.Remedy{waitForAllReplicas},
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Idempotence: true, Faults: []lab.Fault{lab.Kill}},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 400_000},
	Run:      runLeaderKill,
	Judge:    judgeLeaderKill,
	Revision: 1,
	Labels:   map[string]string{"election": "time until another broker led", "outage": "longest time with no acknowledgement"},
}

func runLeaderKill(t *lab.T) {
	needDetectionTimers(t)

	t.Step("send 100 records a second")
	payments := replicated(t, 2)
	partition := topic.Watch(t, payments)
	leader := partition.Leader()
	if fault.Broker(leader) == fault.ActiveController(t) {
		order := append(partition.Followers(), leader)
		topic.Place(t, payments, order...)
		t.Reach("the leader is not the active controller", partition.LedByOtherThan(leader))
		leader = order[0]
	}
	stream := load.NewProducer(t, payments, client.Producer{Linger: linger}).Start(t, steadily("send"))
	t.Reach("the load is running", stream.Ended(100))

	t.Step("kill -9 the leader")
	fault.Kill(t, fault.Broker(leader))
	t.Within("another broker leads", partition.LedByOtherThan(leader))
	t.Mark("elected")
	t.Within("sends go on", stream.MoreEnded(100))
	stream.Stop()

	t.Step("read back")
	fault.ActiveController(t)
	topic.Read(t, payments, "final")
}

func judgeLeaderKill(e *check.Evidence, v *check.Verdict) {
	killed := e.Require(history.Fault, "kill")
	v.Given("active controllers", check.Controllers(e), 1)
	v.Given("the victim was the leader", fault.Broker(check.Replication(e).Between(0, killed.Start).Last().Leader).Name(), killed.Actor)

	v.Expect("errors", check.Sends(e).Failed(), 0)
	expectIntact(e, v)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)

	// The victim's last heartbeat may itself have been a beat late.
	session := sessionIn(e)
	soonest := session.length - 2*session.heartbeat
	v.ExpectBetween("election", e.Marked("elected")-killed.Start, soonest, killed.Took()+session.length+session.lateBy+margin)
	// The outage adds the time until the library asks who leads, which no timer of Kafka's bounds.
	outage := check.LongestOutage(e)
	v.ExpectThat("outage", outage >= soonest, fmt.Sprint("at least ", soonest), outage)
	v.Duration("outage", outage)
}
