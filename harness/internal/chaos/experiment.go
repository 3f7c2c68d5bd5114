// Package chaos turns a scenario into an experiment, which goes through the same
// runner, store and reports as the catalogue.
//
// A run feeds records into a topic, inflicts the timeline's faults, and watches for the records to come
// through. The tracker leaves the sends and reads in the history. Package fates counts from those, and the anomaly checker reads them too.
package chaos

import (
	"context"
	"fmt"
	"slices"

	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

var experiment = lab.Experiment{
	Name:  "chaos/scenario",
	Claim: "Under this load and these faults, all that the scenario expects holds.",
	Method: "The lab sends numbered records on a schedule that no stall holds up, and inflicts each fault on whoever has its role then. " +
		"Afterwards everything heals, the readers catch up, and each acknowledged record is looked for at the far end. Latency counts from when a record was due.",
	Judge: judge,
}

// Judged is the experiment as verify needs it: with a judge, and no scenario.
func Judged() []*lab.Experiment { return []*lab.Experiment{&experiment} }

// DescribeCluster learns a prepared backend's nodes, without booting or touching any.
func DescribeCluster(ctx context.Context, backend cluster.Backend, target cluster.Target) (described scenario.Cluster, err error) {
	described = scenario.Cluster{Target: target, Nodes: target.Nodes}
	if existing, exists := backend.(cluster.Existing); exists {
		described.Nodes, err = existing.Nodes(ctx)
	} else if target.Nodes == nil {
		described.Nodes = target.DefaultTopology().Nodes()
	}
	return described, err
}

// Jobs plans a scenario, with its load from each of some client libraries.
func Jobs(s *scenario.Scenario, clients []string, repeat int) ([]run.Job, error) {
	hasHeaders := slices.ContainsFunc(s.AllInputs(), func(i scenario.Input) bool { return len(i.Headers) > 0 })
	for _, name := range clients {
		if hasHeaders && !s.Load.Direct() && name != driver.Franz && name != driver.Librdkafka {
			return nil, fmt.Errorf("the load has headers, which %s cannot be told to send; use --client %s or %s", name, driver.Franz, driver.Librdkafka)
		}
	}
	return plan(s, clients, repeat), nil
}

func plan(s *scenario.Scenario, clients []string, repeat int) []run.Job {
	e, topics := experiment, len(s.AllInputs())
	if s.App != nil {
		topics += max(len(s.App.Outputs), 1)
	}
	e.Needs, e.Run = s.Needs(), func(t *lab.T) { perform(t, s) }
	e.Writes = lab.Writes{Topics: topics, Partitions: topics * s.Topic.Partitions, Bytes: s.Records() * scenario.NewRecords(s, 0).Longest()}
	jobs := run.Plan([]*lab.Experiment{&e}, clients, repeat, nil)
	for i := range jobs {
		jobs[i].Cell, jobs[i].Subject = s.Params(), s.Subject()
		jobs[i].OwnerRestarts = len(e.Needs.Faults) == 0 // A fault on top of a restart could be an outage.
		if len(clients) > 1 {
			jobs[i].Subject += ", with load from " + jobs[i].Client
		}
		for _, instance := range s.Instances() {
			jobs[i].AppLogs = append(jobs[i].AppLogs, app.LogFile(instance))
		}
	}
	return jobs
}
