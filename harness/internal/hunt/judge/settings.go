package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// settings are the clients' and the topic's, with what happened that lets an unsafe one do harm.
type settings struct {
	values map[string]string
	// troubled means that a client's request may have been sent again, and leaderChanged that a partition lost or changed its leader.
	troubled, leaderChanged bool
	// outsiderElected means that a leader was not in its partition's last ISR, and lastCopyLost that a broker lost data while it alone was in one.
	outsiderElected, lastCopyLost bool
}

func settingsIn(e *check.Evidence) settings {
	s, last := settings{values: map[string]string{}}, map[int32]history.Event{}
	for event := range e.Events(history.Settings, history.Replicas, history.Fault, history.Retry) {
		switch event.Type {
		case history.Settings:
			maps.Copy(s.values, event.Settings)
		case history.Replicas:
			if before, known := last[event.Partition]; known && before.Leader != event.Leader {
				s.leaderChanged = true
				s.outsiderElected = s.outsiderElected || event.Leader >= 0 && !slices.Contains(before.ISR, event.Leader)
			}
			if len(event.ISR) == 0 { // With eligible leader replicas, the last member leaves too.
				event.ISR = last[event.Partition].ISR
			}
			last[event.Partition] = event
		default:
			s.troubled = true
			for _, p := range last {
				alone := len(p.ISR) == 1 && event.Actor == fmt.Sprint("broker-", p.ISR[0])
				s.lastCopyLost = s.lastCopyLost || alone && slices.Contains([]string{"power-cut", "wipe-disk", "corrupt-log"}, event.Name)
			}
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
	permits("unclean.leader.election.enable", "true", s.outsiderElected, ofVisibleTruncation)
	permits("min.insync.replicas", "1", s.lastCopyLost || s.outsiderElected && s.values["unclean.leader.election.enable"] == "true", ofVisibleTruncation)
	return strings.Join(unsafe, " and ")
}
