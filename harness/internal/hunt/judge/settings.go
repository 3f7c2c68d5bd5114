package judge

import (
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// settings are the clients' and the topic's, with what happened that lets an unsafe one do harm.
type settings struct {
	values map[string]string
	// leaderChanged means that a partition lost or changed its leader, and troubled that a client's request may have been sent again.
	leaderChanged, troubled bool
}

func settingsIn(e *check.Evidence) settings {
	s, leaders := settings{values: map[string]string{}}, map[int32]int32{}
	for event := range e.Events(history.Settings, history.Replicas, history.Fault, history.Retry) {
		switch event.Type {
		case history.Settings:
			maps.Copy(s.values, event.Settings)
		case history.Replicas:
			before, known := leaders[event.Partition]
			s.leaderChanged, leaders[event.Partition] = s.leaderChanged || known && before != event.Leader, event.Leader
		default:
			s.troubled = true
		}
	}
	return s
}

var (
	ofRetries = []check.Anomaly{check.Duplicate, check.SendBackwards, check.KeyReordered}
	// ofTruncation is what the loss of records that no consumer could see shows as, and ofVisibleTruncation what any loss does.
	ofTruncation        = []check.Anomaly{check.Lost, check.Unseen, check.ConflictingOffset}
	ofVisibleTruncation = slices.Concat(ofTruncation, ofRetries, []check.Anomaly{check.PollBackwards, check.PollSkip, check.TornTransaction, check.AbortedRead})
)

// permitting names the settings under which Kafka allows a kind of damage, given what happened. It is empty if there are none.
func (s settings) permitting(kind check.Anomaly) string {
	var unsafe []string
	permits := func(name, value string, happened bool, kinds []check.Anomaly) {
		if s.values[name] == value && happened && slices.Contains(kinds, kind) {
			unsafe = append(unsafe, name+"="+value)
		}
	}
	permits("acks", "0", s.troubled, ofTruncation)
	permits("acks", "1", s.leaderChanged, ofTruncation)
	permits("enable.idempotence", "false", s.troubled, ofRetries)
	permits("unclean.leader.election.enable", "true", s.leaderChanged, ofVisibleTruncation)
	permits("min.insync.replicas", "1", s.leaderChanged, ofVisibleTruncation)
	return strings.Join(unsafe, " and ")
}
