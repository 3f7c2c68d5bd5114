package worker

import (
	"context"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/payload"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// Own is a consumer group whose members are your own code, in the experiment's process.
type Own struct {
	group *Group
}

// NewOwn names a group on a topic, which the run deletes afterwards. It needs lab.Needs.Groups.
func NewOwn(t *lab.T, from *topic.Topic) *Own {
	return &Own{claimGroup(t, attempt.Env(t).Label("group"), []*topic.Topic{from})}
}

// Name is the group.id for your consumers.
func (o *Own) Name() string { return o.group.name }

// Process records that your code has finished with a value that package load sent, for check.Delivery
// to follow. It is safe for concurrent use.
func (o *Own) Process(value []byte) {
	g := o.group
	g.t.Record(history.Event{Type: history.Process, Actor: "own", Group: g.label, Topic: g.topics[0].Label(), ID: payload.ID(value), Offset: -1})
}

// CaughtUp holds when the group has committed the end of every partition.
func (o *Own) CaughtUp(ctx context.Context) error { return o.group.CaughtUp(ctx) }
