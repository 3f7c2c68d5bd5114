package replication

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var minISR = &lab.Experiment{
	Name:  "replication/min-isr",
	Claim: "Below min.insync.replicas, acks=all is refused; acks=1 succeeds, but stays unreadable until the follower returns.",
	Method: "With 3 replicas and a minimum of 3, send once with acks=all as the control, and stop a follower. Then send with acks=all and a 5 s " +
		"delivery timeout, with acks=all and no retries, and with acks=1. Read the log before and after the follower returns.",
	Cure:     []lab.Remedy{{What: "Keep min.insync.replicas below the replication factor: 2 of 3 lets one broker be down."}},
	Core:     true,
	Takes:    13 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Stop}},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 800},
	Run:      runMinISR,
	Judge:    judgeMinISR,
	Revision: 1,
	Labels:   map[string]string{"acked_but_unreadable": "records acknowledged, yet unreadable"},
}

func runMinISR(t *lab.T) {
	t.Step("send with every replica in sync")
	payments := replicated(t, 3)
	partition := topic.Watch(t, payments)
	sendOne := func(name string, settings client.Producer) {
		t := t.Case(name)
		load.NewProducer(t, payments, settings).Send(t, onePayment)
	}
	sendOne("control", client.Producer{})

	t.Step("stop a follower")
	follower := fault.Follower(t, partition)
	fault.Stop(t, follower)
	t.Reach("the ISR is 2", partition.ISR(2))

	t.Step("send with acks=all, and with acks=1")
	sendOne("retrying", client.Producer{DeliveryTimeout: deliveryTimeout, NoIdempotence: true})
	sendOne("no retries", client.Producer{NoRetries: true})
	sendOne("acks=1", client.Producer{Acks: client.AcksLeader})
	topic.Peek(t, payments, "degraded")

	t.Step("start the follower again")
	fault.Start(t, follower)
	t.Reach("the ISR is 3", partition.ISR(3))
	topic.Read(t, payments, "final")
}

func judgeMinISR(e *check.Evidence, v *check.Verdict) {
	retrying, refused := check.Sends(e.Case("retrying")), check.Sends(e.Case("no retries"))
	degraded := check.Log(e, "degraded")
	v.Given("sends acknowledged with every replica in sync", check.Sends(e.Case("control")).Acked, 1)
	e.Require(history.Fault, "stop")
	v.Given("leaders", check.Replication(e).Leaders(), 1)

	timedOut := retrying.TimedOut
	if retrying.Code == kerr.NotEnoughReplicas.Code {
		timedOut = retrying.Failed() // A library that counts its retries ends with the last refusal.
	}
	v.Expect("acks_all_timed_out", timedOut, 1)
	v.ExpectBetween("timeout_after", retrying.Slowest, deliveryTimeout-timeoutSlack, deliveryTimeout+margin)
	v.Expect("error_code", refused.Code, kerr.NotEnoughReplicas.Code)
	v.Duration("refused_after", refused.Slowest)
	v.Expect("acks_1_acked", check.Sends(e.Case("acks=1")).Acked, 1)
	v.Expect("acked_but_unreadable", len(degraded.Lost()), 1)

	final := expectIntact(e, v)
	v.Expect("refused_but_written", len(final.Present(history.Rejected))+len(final.Present(history.Unknown)), 0)
}
