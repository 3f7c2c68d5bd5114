package replication

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
)

var followerStop = &lab.Experiment{
	Name:     "replication/follower-stop",
	Claim:    "A follower that shuts down cleanly leaves the ISR at once, so acks=all neither fails nor waits for a timeout.",
	Method:   probing + "SIGTERM. replication/follower-kill is the control that stalls.",
	Core:     true,
	Takes:    9 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Stop}},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 20_000},
	Run:      func(t *lab.T) { loseFollower(t, fault.Stop) },
	Judge:    judgeFollowerStop,
	Revision: 1,
}

func judgeFollowerStop(e *check.Evidence, v *check.Verdict) {
	shrink, signalling, slowest := judgeFollowerLoss(e, v, lab.Stop)
	soonestTimeout, _ := detection(e)
	v.ExpectBetween("isr_shrink", shrink, 0, signalling+soonestTimeout)
	v.ExpectBetween("slowest_send", slowest, 0, soonestTimeout)
}
