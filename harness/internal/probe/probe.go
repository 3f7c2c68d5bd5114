// Package probe finds out what a target supports, and so which experiments will run there.
package probe

import (
	"cmp"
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
	// Caveats say how the lab works around the target.
	Caveats        []string  `json:"caveats,omitempty"`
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
	Name string `json:"name"`
	Runs bool   `json:"runs"`
	// Only names the one library that it runs with, if Reason keeps it from the other.
	Only   string `json:"only,omitempty"`
	Reason string `json:"reason,omitempty"`
	// isCheck is set for the checks of the protocol, which are too many to print each.
	isCheck bool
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

	report = Report{Target: target, Description: c.Description, Caveats: c.Caveats(), Timers: map[string]int64{}}
	report.GroupProtocols, report.Producing = abilities(ctx, c)
	for name, d := range c.Timers {
		report.Timers[name] = d.Milliseconds()
	}
	if report.TopicSettings, err = trySettings(ctx, c); err != nil {
		return Report{}, err
	}
	rehearsals := 0
	for _, experiment := range config.Experiments {
		line := Experiment{Name: experiment.Name, isCheck: experiment.Needs.NoClient}
		for _, job := range run.Plan([]*lab.Experiment{experiment}, []string{driver.Franz, driver.Librdkafka}, 1, nil) {
			rehearsals++
			obstacle, err := run.Rehearse(ctx, job, &env.Env{OpenCluster: c, Library: config.Libraries[job.Client], Libraries: config.Libraries, Number: rehearsals, Usage: new(env.Usage)})
			if err != nil {
				return Report{}, fmt.Errorf("preparing %s: %w", experiment.Name, err)
			}
			if line.Reason = cmp.Or(line.Reason, obstacle); obstacle == "" {
				line.Runs, line.Only = true, job.Client
			}
		}
		if line.Reason == "" {
			line.Only = ""
		}
		report.Experiments = append(report.Experiments, line)
	}
	return report, nil
}

// abilities go by what the target advertises, apart from classic groups and transactions, which are tried.
func abilities(ctx context.Context, c *env.OpenCluster) (groups, producing []Ability) {
	ability := func(name string, lack env.Lack) Ability { return Ability{name, lack == "", string(lack)} }
	groups = []Ability{
		ability("classic", c.NoGroups),
		ability("consumer", c.LacksAPIs(kmsg.ConsumerGroupHeartbeat)),
		ability("share", c.LacksAPIs(kmsg.ShareGroupHeartbeat)),
	}
	noTransactions := c.LacksAPIs(kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit)
	if err := c.TryTransactions(ctx); err != nil && noTransactions == "" {
		noTransactions = env.Lack(err.Error())
	}
	return groups, []Ability{ability("idempotence", c.LacksAPIs(kmsg.InitProducerID)), ability("transactions", noTransactions)}
}
