package replication

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

var quorumLoss = &lab.Experiment{
	Name:  "replication/quorum-loss",
	Claim: "With two of three combined nodes dead, no controller can shrink the ISR: acks=all times out, and the record appears after recovery all the same.",
	Method: "Send once with acks=all as the control, and kill both followers, which takes the controller quorum with them. Send with acks=all, " +
		"a 5 s timeout and no retries. Watch the ISR for three broker sessions, start both nodes, send again, and read the log.",
	Cure:     []lab.Remedy{{What: "Run the controllers on nodes of their own, as in replication/split-controllers. Treat a timeout as unknown, and never as not written."}},
	Core:     true,
	Takes:    21 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill}, Topology: lab.Combined},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 600},
	Run:      runQuorumLoss,
	Judge:    judgeQuorumLoss,
	Revision: 1,
	Labels: map[string]string{
		"readable_during_outage": "records readable during the outage", "timed_out_but_written": "records that timed out, yet were written",
	},
}

func runQuorumLoss(t *lab.T) {
	watchFor := 3 * t.Timer("broker.session.timeout.ms")
	o := prepareOutage(t)

	t.Step("kill both followers, and send")
	o.killFollowers(t)
	t.Mark("quorum lost")
	watchUntil := t.Now() + watchFor
	o.send(t)

	t.Step("watch the ISR for three broker sessions")
	t.Elapse(watchUntil - t.Now())
	topic.Peek(t, o.payments, "outage")
	t.Mark("healing")

	o.startFollowers(t)
	t.Within("the cluster is whole again", fault.Healed)
	t.Within("every replica is in sync", o.partition.ISR(3))
	t.Mark("recovered")
	o.sendAgainAndRead(t)
}

func judgeQuorumLoss(e *check.Evidence, v *check.Verdict) {
	lost, healing := e.Marked("quorum lost"), e.Marked("healing")
	states, outage, during := check.Replication(e), check.Sends(e.Case("outage")), check.Log(e, "outage")
	givenOutage(e, v)
	// Another leader would be free to drop a record that was never acknowledged.
	v.Given("leaders", states.Leaders(), 1)

	v.Expect("smallest_isr", states.Between(lost, healing).SmallestISR(), 3)
	v.Expect("acks_all_timed_out", outage.TimedOut, 1)
	v.ExpectBetween("timeout_after", outage.Slowest, deliveryTimeout-timeoutSlack, deliveryTimeout+margin)
	v.Expect("readable_during_outage", len(during.Present(history.Unknown)), 0)
	v.Expect("acked_after_recovery", check.Sends(e.Case("recovered")).Acked, 1)
	v.Duration("recovery", e.Marked("recovered")-healing)

	final := expectIntact(e, v)
	v.Expect("timed_out_but_written", len(final.Present(history.Unknown)), 1)
}
