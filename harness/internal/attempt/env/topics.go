package env

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

// TopicPlan is a topic to make. topic.Spec documents the fields.
type TopicPlan struct {
	Partitions, Replicas int
	Config, Wishes       map[string]string
}

// ErrRefused is part of the error for a topic that the target would not create.
var ErrRefused = errors.New("the target refuses the topic")

// CreateTopic makes a topic under a claimed name.
func (c *OpenCluster) CreateTopic(ctx context.Context, name string, plan TopicPlan) error {
	if c.createsByUse() {
		_, err := c.createByUse(ctx, name, plan, false)
		return err
	}
	return c.CreateTopics(ctx, []string{name}, plan)
}

// CreateTopics makes several topics in one request. If the target refuses, it gives
// up what the plan only prefers: first its wishes, then the usual three replicas.
func (c *OpenCluster) CreateTopics(ctx context.Context, names []string, plan TopicPlan) error {
	replicaCounts := []int{plan.Replicas}
	if plan.Replicas == 0 {
		const brokersDefault = -1
		replicaCounts = slices.Compact([]int{min(3, len(c.Brokers)), brokersDefault, 1})
	}
	configs := []map[string]string{plan.Config}
	if len(plan.Wishes) > 0 {
		wished := maps.Clone(plan.Wishes)
		maps.Copy(wished, plan.Config)
		configs = []map[string]string{wished, plan.Config}
	}
	var refusal error
	for i, replicas := range replicaCounts {
		for _, config := range configs {
			err := c.Admin.CreateTopics(ctx, names, plan.Partitions, replicas, config)
			if !driver.IsRefusal(err) {
				return err
			}
			if i == 0 {
				refusal = err
			}
		}
	}
	if denial := c.Denial(refusal); denial != nil {
		return denial // The login's lack, not the target's.
	}
	return fmt.Errorf("%w: %w", ErrRefused, Lack(refusal.Error()))
}

// DeleteTopic removes topics, if they exist and the target can. Caveats tells the user if it cannot.
func (c *OpenCluster) DeleteTopic(ctx context.Context, names ...string) error {
	if c.LacksAPIs(kmsg.DeleteTopics) != "" {
		return nil
	}
	return c.Admin.DeleteTopics(ctx, names)
}

// ReadBack returns the topic's effective values for all that its plan names, or
// a Lack if the target quietly made something other than what is needed.
func (c *OpenCluster) ReadBack(ctx context.Context, name string, plan TopicPlan) (map[string]string, error) {
	partitions, err := c.Admin.Partitions(ctx, name)
	if err != nil {
		return nil, err
	}
	replicas := len(partitions[0].Replicas)
	if plan.Replicas != 0 && replicas != plan.Replicas {
		return nil, Lack(fmt.Sprintf("the target accepted a topic with %d replicas, and reports %d", plan.Replicas, replicas))
	}
	effective := map[string]string{"partitions": fmt.Sprint(len(partitions)), "replicas": fmt.Sprint(replicas)}
	if len(plan.Config)+len(plan.Wishes) == 0 {
		return effective, nil
	}

	all, err := c.TopicSettings(ctx, name)
	switch lack, untold := errors.AsType[Lack](err); {
	case untold && len(plan.Config) > 0:
		return nil, "a topic's settings cannot be read back: " + lack
	case err != nil && !untold:
		return nil, err
	}
	var ignored []string
	for _, key := range slices.Sorted(maps.Keys(plan.Config)) {
		effective[key] = all[key]
		if difference := Ignored(key, plan.Config[key], all); difference != "" {
			ignored = append(ignored, difference)
		}
	}
	if len(ignored) > 0 {
		return nil, Lack(strings.Join(ignored, "; "))
	}
	for key := range plan.Wishes {
		if value, ok := all[key]; ok {
			effective[key] = value
		}
	}
	return effective, nil
}

// TopicSettings is a topic's effective configuration, or a Lack if the target does not tell.
func (c *OpenCluster) TopicSettings(ctx context.Context, name string) (map[string]string, error) {
	settings, err := c.Admin.TopicSettings(ctx, name)
	if driver.IsRefusal(err) {
		return nil, Lack(err.Error())
	}
	return settings, err
}

// Ignored says how a topic's effective settings differ from one that the target
// accepted, or is empty if they have it.
func Ignored(key, asked string, effective map[string]string) string {
	got, reported := effective[key]
	if !reported {
		return fmt.Sprintf("the target accepted %s=%s, and reports no such setting", key, asked)
	}
	a, errA := strconv.ParseFloat(asked, 64)
	b, errB := strconv.ParseFloat(got, 64)
	if strings.EqualFold(asked, got) || errA == nil && errB == nil && a == b {
		return ""
	}
	return fmt.Sprintf("the target accepted %s=%s, and reports %s=%s", key, asked, key, got)
}
