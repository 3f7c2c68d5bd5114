package replication

import (
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

const zooKeeperSession = "zookeeper.session.timeout.ms"

// brokerSession is how a cluster notices a dead broker: its length runs from the last heartbeat, and its end is seen up to lateBy later.
type brokerSession struct{ length, heartbeat, lateBy time.Duration }

func sessionIn(e *check.Evidence) brokerSession {
	if told, ok := e.First(history.Timer, zooKeeperSession); ok {
		// ZooKeeper's client pings three times in a session. Its server expires sessions once a tick, and a session has two at least.
		return brokerSession{told.Duration, told.Duration / 3, told.Duration / 2}
	}
	// A KRaft controller looks eight times in a session.
	length := e.Timer("broker.session.timeout.ms")
	return brokerSession{length, e.Timer("broker.heartbeat.interval.ms"), length / 8}
}

// detection is the soonest and the latest that Kafka notices a dead follower: by its session, or by its lag, which is checked twice in each period.
func detection(e *check.Evidence) (soonest, latest time.Duration) {
	session, lag := sessionIn(e), e.Timer("replica.lag.time.max.ms")
	return min(session.length-session.heartbeat, lag), min(session.length+session.lateBy, lag+lag/2)
}

// needDetectionTimers skips on a target that does not tell what detection reads.
func needDetectionTimers(t *lab.T) {
	if broker.UsesZooKeeper(t) {
		t.Timer(zooKeeperSession)
	} else {
		t.Timer("broker.session.timeout.ms")
		t.Timer("broker.heartbeat.interval.ms")
	}
	t.Timer("replica.lag.time.max.ms")
}
