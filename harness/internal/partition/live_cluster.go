package partition

import (
	"context"
	"errors"
	"fmt"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/cleanup"
)

// Check sends the keys to a new topic for each partition count, and deletes
// the topics. There is a report even if only that last step failed.
func (l *Live) Check(ctx context.Context, backend cluster.Backend, names env.Names, log func(string)) (_ *LiveReport, err error) {
	target, err := backend.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	log(fmt.Sprintf("sending %s to %s", counted(len(l.keys), "distinct key"), target))
	opened, err := backend.Open(ctx, target.DefaultLayout())
	if err != nil {
		return nil, err
	}
	inspected, err := env.Inspect(ctx, target, opened, names)
	defer func() { err = errors.Join(err, inspected.Close()) }()
	if err != nil {
		return nil, err
	}
	for i, count := range l.counts() {
		topic := liveTopic{connection: inspected.Connection(), partitions: count}
		if topic.name, err = inspected.Claim(cleanup.Topic, fmt.Sprint("keys-", i+1)); err != nil {
			return nil, err
		}
		if err := inspected.CreateTopic(ctx, topic.name, env.TopicPlan{Partitions: count}); err != nil {
			return nil, err
		}
		err := await.Until(ctx, inspected.Patience(), func(ctx context.Context) error { return inspected.Admin.TopicReady(ctx, topic.name, count) })
		if err != nil {
			return nil, fmt.Errorf("topic %s did not become ready: %w", topic.name, err)
		}
		if err := l.sendAll(ctx, topic); err != nil {
			return nil, err
		}
	}
	l.report.Target, l.report.Keys, l.report.Outcome = target.String(), len(l.keys), outcomeOf(l.report.Checks)
	return &l.report, nil
}
