package replication

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
)

var followerKill = &lab.Experiment{
	Name:     "replication/follower-kill",
	Claim:    "A follower that is killed stays in the ISR until its session expires, and acks=all stalls for that long, without errors.",
	Method:   probing + "SIGKILL. replication/follower-stop shows the fix.",
	Cure:     []lab.Remedy{{What: "Stop brokers with SIGTERM, and give them the time to finish. A lower broker.session.timeout.ms shortens the stall after a crash."}},
	Core:     true,
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill}},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 40_000},
	Run:      func(t *lab.T) { loseFollower(t, fault.Kill) },
	Judge:    judgeFollowerKill,
	Revision: 1,
}

func judgeFollowerKill(e *check.Evidence, v *check.Verdict) {
	shrink, signalling, slowest := judgeFollowerLoss(e, v, lab.Kill)
	soonest, latest := detection(e)
	// The victim's last heartbeat may itself have been a beat late.
	soonest -= sessionIn(e).heartbeat
	v.ExpectBetween("isr_shrink", shrink, soonest, signalling+latest+margin)
	v.ExpectBetween("slowest_send", slowest, soonest-probeInterval, latest+margin)
}
