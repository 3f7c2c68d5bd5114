package group

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
)

var kill = &lab.Experiment{
	Name:  "group/kill",
	Claim: "When a consumer is killed, its partitions wait for the session timeout; then the others take them over, and nothing is lost.",
	Method: "Three consumers with a 10 s session timeout (2 s with fast timers) read 6 partitions at 50 records a second, and one gets kill -9. At least 600 records " +
		"are sent, and the load goes on until the rebalance has ended. A wait runs from a record's scheduled send to its first delivery.",
	Cure: []lab.Remedy{leaveCleanly, {
		What: "To notice a crash sooner, shorten the session, though not below your longest pause.",
		Java: "session.timeout.ms", Librdkafka: "session.timeout.ms", FranzGo: "SessionTimeout",
	}},
	Params: departureParams,
	Core:   true,
	Takes:  14 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 6, Bytes: 20_000},
	Run:    func(t *lab.T) { loseMember(t, 10*time.Second, fault.Kill) },
	Judge:  judgeKill,
	Labels: map[string]string{"worst_wait": "longest wait of a record"},
}

func judgeKill(e *check.Evidence, v *check.Verdict) {
	unowned, worst := judgeDeparture(e, v, lab.Kill)

	// The session runs from the victim's last heartbeat, which may have been a
	// beat late, and the survivors hear of its end at their next.
	session, heartbeat := e.Timer("session.timeout.ms"), e.Timer("heartbeat.interval.ms")
	expectUnowned(e, v, unowned, session-2*heartbeat, session+heartbeat+margin)

	// A wait adds the time to work off the backlog, which is the machine's doing, so it has no upper bound.
	// It falls short of the session by the time until the next record for those partitions.
	if e.Param("partitions") <= partitions {
		least := (session - heartbeat) / 2
		v.ExpectThat("worst_wait", worst >= least, fmt.Sprint("at least ", least), worst)
	}
}
