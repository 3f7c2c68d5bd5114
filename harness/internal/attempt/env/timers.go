package env

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
)

const (
	brokerSession    = "broker.session.timeout.ms"
	zooKeeperSession = "zookeeper.session.timeout.ms"
	cleanerBackoff   = "log.cleaner.backoff.ms"
	minSession       = "group.min.session.timeout.ms"
	maxSession       = "group.max.session.timeout.ms"
)

// timersIn picks the timers out of a broker's settings.
func timersIn(settings map[string]string) map[string]time.Duration {
	timers := map[string]time.Duration{}
	for _, name := range cluster.TimerNames {
		// Some are set to the largest long, to mean never.
		if ms, err := strconv.ParseInt(settings[name], 10, 40); err == nil {
			timers[name] = time.Duration(ms) * time.Millisecond
		}
	}
	return timers
}

// dropUnusedTimers keeps one of the two sessions that Kafka 2.8 to 3.9 tell, the one by which this cluster notices a dead broker.
func (c *OpenCluster) dropUnusedTimers() {
	if !c.UsesZooKeeper() {
		delete(c.Timers, zooKeeperSession)
		return
	}
	delete(c.Timers, brokerSession)
	delete(c.Timers, "broker.heartbeat.interval.ms")
}

// RecordTimers puts the timers in a history, for the judge.
func (c *OpenCluster) RecordTimers(record func(history.Event)) {
	for _, name := range slices.Sorted(maps.Keys(c.Timers)) {
		record(history.Event{Type: history.Timer, Name: name, Duration: c.Timers[name]})
	}
}

// Patience is how long any one wait may take: a broker's restart on a loaded
// machine, and then a few rounds of the slowest timers.
func (c *OpenCluster) Patience() time.Duration {
	return time.Minute + c.Timers[minSession] + 3*(c.Timers[brokerSession]+c.Timers[zooKeeperSession]) + 2*min(c.Timers[cleanerBackoff], time.Minute)
}

// groupTimers is a consumer's session timeout and heartbeat interval on this
// cluster, given those that it has at stock timers.
func (c *OpenCluster) groupTimers(consumer client.Consumer) (session, heartbeat time.Duration) {
	stock := consumer.SessionTimeout
	session, heartbeat = stock, cmp.Or(consumer.Heartbeat, 3*time.Second)
	if c.Target.Timers == cluster.Fast {
		session, heartbeat = min(stock, 2*time.Second), 300*time.Millisecond
	}
	if stock == 0 {
		session = 45 * time.Second
	}
	session = max(session, c.Timers[minSession])
	if longest, known := c.Timers[maxSession]; known {
		session = min(session, longest)
	}
	return session, min(heartbeat, session/3)
}
