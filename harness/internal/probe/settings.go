package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/driver"
)

// Setting is what the target does with a topic setting.
type Setting struct {
	Name     string `json:"name"`
	Value    string `json:"value"`
	OnCreate Trial  `json:"on_create"`
	OnChange Trial  `json:"on_change"`
}

// Trial is one try at a setting.
type Trial struct {
	Fate Fate `json:"result"`
	// Detail quotes the broker.
	Detail string `json:"detail,omitempty"`
}

// Fate is what became of a setting.
type Fate string

const (
	accepted Fate = "accepted"
	refused  Fate = "refused"
	// ignored means that the target reported success, and reads back something else.
	ignored Fate = "ignored"
	// unconfirmed means that it reported success, and does not let the setting be read back.
	unconfirmed Fate = "unconfirmed"
)

// A change reaches the brokers a moment after it is confirmed.
const changePatience = 3 * time.Second

// Each value differs from Kafka's default, or ignoring it would not show.
var trials = []Setting{
	{Name: "cleanup.policy", Value: "compact"},
	{Name: "min.insync.replicas", Value: "2"},
	{Name: "segment.ms", Value: "1000"},
	{Name: "segment.bytes", Value: "1048576"},
	{Name: "min.cleanable.dirty.ratio", Value: "0.01"},
	{Name: "delete.retention.ms", Value: "1000"},
	{Name: "retention.ms", Value: "60000"},
	{Name: "retention.bytes", Value: "2097152"},
	{Name: "unclean.leader.election.enable", Value: "true"},
	{Name: "compression.type", Value: "gzip"},
}

// trySettings gives each setting a topic of its own, so that a refusal names its cause.
func trySettings(ctx context.Context, c *env.OpenCluster) ([]Setting, error) {
	settings := slices.Clone(trials)
	err := withTopic(ctx, c, "probe", nil, func(topic string) error { return tryChanges(ctx, c, topic, settings) })
	if await.IsFinal(err) {
		for i := range settings {
			settings[i].OnChange = Trial{refused, cause(err)}
		}
	} else if err != nil {
		return nil, err
	}

	for i := range settings {
		s := &settings[i]
		err := withTopic(ctx, c, fmt.Sprint("probe-", i+1), map[string]string{s.Name: s.Value}, func(topic string) error {
			s.OnCreate = readBack(ctx, c, topic, *s)
			return nil
		})
		if await.IsFinal(err) {
			s.OnCreate = Trial{refused, cause(err)}
		} else if err != nil {
			return nil, err
		}
	}
	return settings, nil
}

// cause is the target's lack or defect, without the words around it.
func cause(err error) string {
	final, _ := errors.AsType[await.Final](err)
	return final.Error()
}

func withTopic(ctx context.Context, c *env.OpenCluster, label string, config map[string]string, use func(topic string) error) error {
	topic, err := c.Claim(cleanup.Topic, label)
	if err != nil {
		return err
	}
	if err := c.CreateTopic(ctx, topic, env.TopicPlan{Partitions: 1, Config: config}); err != nil {
		return err
	}
	err = await.Until(ctx, c.Patience(), func(ctx context.Context) error { return c.Admin.TopicReady(ctx, topic, 1) })
	if err == nil {
		err = use(topic)
	}
	return errors.Join(err, c.DeleteTopic(ctx, topic))
}

func tryChanges(ctx context.Context, c *env.OpenCluster, topic string, settings []Setting) error {
	if lack := c.LacksAPIs(kmsg.IncrementalAlterConfigs); lack != "" {
		return lack
	}
	var confirmed []*Setting
	for i := range settings {
		s := &settings[i]
		switch err := c.Admin.SetTopicSetting(ctx, topic, s.Name, s.Value); {
		case driver.IsRefusal(err):
			s.OnChange = Trial{refused, err.Error()}
		case err != nil:
			return err
		default:
			confirmed = append(confirmed, s)
		}
	}
	// Running out of patience is the finding: those settings stay marked as ignored.
	_ = await.Until(ctx, changePatience, func(ctx context.Context) (pending error) {
		for _, s := range confirmed {
			if s.OnChange.Fate != accepted {
				s.OnChange = readBack(ctx, c, topic, *s)
			}
			if s.OnChange.Fate == ignored {
				pending = errors.New(s.OnChange.Detail)
			}
		}
		return pending
	})
	return context.Cause(ctx)
}

func readBack(ctx context.Context, c *env.OpenCluster, topic string, s Setting) Trial {
	effective, err := c.TopicSettings(ctx, topic)
	if err != nil {
		return Trial{unconfirmed, err.Error()}
	}
	if difference := env.Ignored(s.Name, s.Value, effective); difference != "" {
		return Trial{ignored, difference}
	}
	return Trial{Fate: accepted}
}
