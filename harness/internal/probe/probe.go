// Package probe finds out what a target supports, and so which experiments will run there.
package probe

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

// Report is all that a probe found.
type Report struct {
	Target cluster.Target `json:"target"`
	admin.Description
	GroupProtocols []Ability `json:"group_protocols"`
	Producing      []Ability `json:"producing"`
	// Timers has the brokers' timers that the target tells, in milliseconds.
	Timers        map[string]int64 `json:"timers_ms"`
	TopicSettings []Setting        `json:"topic_settings"`
	Experiments   []Experiment     `json:"experiments"`
}

// Ability is something that a target offers, or why it does not.
type Ability struct {
	Name      string `json:"name"`
	Supported bool   `json:"supported"`
	Reason    string `json:"reason,omitempty"`
}

// Experiment says whether one would run, or why it would be skipped.
type Experiment struct {
	Name   string `json:"name"`
	Runs   bool   `json:"runs"`
	Reason string `json:"reason,omitempty"`
}

// Config is a probe to perform.
type Config struct {
	Backend     cluster.Backend
	Names       env.Names
	Experiments []*lab.Experiment
	Libraries   map[string]driver.Library
}

// Run probes a target. It makes small, empty topics, one at a time, and deletes them.
func Run(ctx context.Context, config Config) (report Report, err error) {
	target, err := config.Backend.Prepare(ctx)
	if err != nil {
		return Report{}, err
	}
	opened, err := config.Backend.Open(ctx, target.DefaultLayout())
	if err != nil {
		return Report{}, err
	}
	c, err := env.Inspect(ctx, target, opened, config.Names)
	defer func() { err = errors.Join(err, c.Close()) }()
	if err != nil {
		return Report{}, err
	}

	report = Report{Target: target, Description: c.Description, Timers: map[string]int64{}}
	report.GroupProtocols, report.Producing = abilities(c)
	for name, d := range c.Timers {
		report.Timers[name] = d.Milliseconds()
	}
	if report.TopicSettings, err = trySettings(ctx, c); err != nil {
		return Report{}, err
	}
	for i, job := range run.Plan(config.Experiments, []string{driver.Franz}, 1, nil) {
		skip, err := run.Rehearse(ctx, job, &env.Env{OpenCluster: c, Libraries: config.Libraries, Number: i + 1, Usage: new(env.Usage)})
		if err != nil {
			return Report{}, fmt.Errorf("preparing %s: %w", job.Experiment.Name, err)
		}
		report.Experiments = append(report.Experiments, Experiment{Name: job.Experiment.Name, Runs: skip == "", Reason: skip})
	}
	return report, nil
}

// abilities go by what the target advertises, apart from classic groups, which Inspect tried.
func abilities(c *env.OpenCluster) (groups, producing []Ability) {
	ability := func(name string, lack env.Lack) Ability { return Ability{name, lack == "", string(lack)} }
	// Kafka advertises these APIs even while the feature behind them is off.
	behindFeature := func(name, feature string, api kmsg.Key) Ability {
		lack := c.LacksAPIs(api)
		if lack == "" && len(c.Features) > 0 && c.Features[feature] == 0 {
			lack = env.Lack("the feature " + feature + " is off")
		}
		return ability(name, lack)
	}
	groups = []Ability{
		ability("classic", c.NoGroups),
		behindFeature("consumer", "group.version", kmsg.ConsumerGroupHeartbeat),
		behindFeature("share", "share.version", kmsg.ShareGroupHeartbeat),
	}
	producing = []Ability{
		ability("idempotence", c.LacksAPIs(kmsg.InitProducerID)),
		ability("transactions", c.LacksAPIs(kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit)),
	}
	return groups, producing
}
