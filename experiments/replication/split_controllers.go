package replication

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

var splitControllers = &lab.Experiment{
	Name:  "replication/split-controllers",
	Claim: "With the controller on a node of its own, two dead brokers are fenced and the ISR shrinks; from then on acks=all is refused at once, and writes nothing.",
	Method: "The kill of replication/quorum-loss, on three brokers with a separate controller. Once the ISR is 1, send with acks=all, " +
		"a 5 s timeout and no retries. Start both brokers, send again, and read the log.",
	Takes:    13 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill}, Topology: lab.Split},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 600},
	Run:      runSplitControllers,
	Judge:    judgeSplitControllers,
	Revision: 1,
	Labels:   map[string]string{"refused_after": "time until the send was refused"},
}

func runSplitControllers(t *lab.T) {
	needDetectionTimers(t)
	o := prepareOutage(t)

	t.Step("kill both followers, and wait for the ISR to shrink")
	o.killFollowers(t)
	t.Mark("killed")
	t.Within("the ISR is 1", o.partition.ISR(1))
	o.send(t)

	o.startFollowers(t)
	t.Within("every replica is in sync", o.partition.ISR(3))
	o.sendAgainAndRead(t)
}

func judgeSplitControllers(e *check.Evidence, v *check.Verdict) {
	states, outage := check.Replication(e), check.Sends(e.Case("outage"))
	shrunk, _ := states.FirstWithISR(1)
	givenOutage(e, v)
	v.Given("leaders", states.Leaders(), 1)
	// A broker tells of a new ISR a moment before its partition acts on it.
	v.Given("the leader had applied the new ISR", outage.Code != kerr.NotEnoughReplicasAfterAppend.Code, true)

	_, latest := detection(e)
	v.Expect("smallest_isr", states.SmallestISR(), 1)
	v.ExpectBetween("isr_shrink", shrunk-e.Marked("killed"), 0, latest+margin)
	v.Expect("error_code", outage.Code, kerr.NotEnoughReplicas.Code)
	v.ExpectBetween("refused_after", outage.Slowest, 0, margin)
	v.Expect("acked_after_recovery", check.Sends(e.Case("recovered")).Acked, 1)
	v.Expect("refused_but_written", len(expectIntact(e, v).Present(history.Rejected)), 0)
}
