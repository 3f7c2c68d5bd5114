package audit

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// trial is all that one run of a hazard has of the user's.
type trial struct {
	// given goes to the client. effective is what the client makes of it, with its defaults.
	given, effective driver.Settings
	topic            driver.Settings
	work             time.Duration
	// awaitsFirst is a cure in the application: it sends nothing more until its first record has an answer.
	awaitsFirst bool
}

// client is a T whose producers and workers have the trial's settings.
func (tr trial) client(t *lab.T) *lab.T {
	return (*lab.T)((*attempt.Attempt)(t).With(attempt.Env(t).WithGiven(tr.given)))
}

// newTopic does without the minimum ISR where there are no replicas to speak of.
func (tr trial) newTopic(t *lab.T) *topic.Topic {
	config := tr.topic.With(nil)
	delete(config, minISR)
	return topic.Create(t, topic.Spec{Partitions: 1, Config: config, Wishes: map[string]string{minISR: tr.topic[minISR]}})
}

// auditActor has, in the history, the client's effective settings together with the topic's.
const auditActor = "audit"

func settingsIn(e *check.Evidence) driver.Settings {
	return e.Actor(auditActor).Require(history.Settings, e.Client()).Settings
}
