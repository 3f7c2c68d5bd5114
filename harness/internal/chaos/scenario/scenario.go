// Package scenario reads, checks, draws and saves the files that `kafkalab chaos`
// runs. docs/reference/scenarios.md describes the format.
package scenario

import (
	_ "embed" // For the schema.
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/chaos/serde"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
)

// Schema is the format as a JSON Schema, for editors.
//
//go:embed scenario.schema.json
var Schema string

// First is a scenario to begin with, whose comments show the other keys.
//
//go:embed first.yaml
var First string

// Scenario is a load, a timeline of faults, and what is expected of them.
type Scenario struct {
	// Name is the file's, without its folder and ending.
	Name            string
	Duration, Drain time.Duration
	// Seed is nil unless the file has one.
	Seed  *int64
	Topic Topic
	Load  Load
	// Inputs are the topics that the app reads beside the load's.
	Inputs []Input
	// App is nil if the lab's own consumer reads.
	App *App
	// Hunt is nil unless the scenario is a round of a hunt, whose random clients then stand for both load and app.
	Hunt *Hunt
	// Faults are in the order of their times.
	Faults []faults.Fault
	Expect []Limit

	file *yamlfile.File
	// places has each key that was given, such as "topic.replicas".
	places map[string]place
	login  []secret.Text
	// sources has the absolute path of the file that describes "app", "load" or "inputs", where that part is not to be copied.
	sources map[string]string
}

// Topic describes the input topic, and the output topic too.
type Topic struct {
	// Replicas of zero means three, or what the target allows.
	Partitions, Replicas int
	Config               map[string]string
}

// Load is the records that the lab sends.
type Load struct {
	Rate     float64
	Producer client.Producer
	// Keys is how many keys the records take in turn. Zero sends none.
	Keys, Size int
	// Key, Values and Headers are templates. The records take the Values in turn. Without any, a value is the record's number and Size bytes in all.
	Key     string
	Values  []string
	Headers map[string]string
	// Schema, unless nil, encodes each value, which is then JSON.
	Schema *serde.Schema
	Idle   fates.Idle
	// With a URL or a Command, the load goes to the app, and not to Kafka.
	URL     string
	Command []string
}

// Direct says whether the load goes to the app itself, whose answer is the acknowledgement.
func (l Load) Direct() bool { return l.URL != "" || l.Command != nil }

// Input is a topic that the app reads, and its records.
type Input struct {
	// Name is empty for the load's own.
	Name string
	Load
	Config map[string]string
}

// Compacted means that it is a table, whose records need not come out.
func (i Input) Compacted() bool {
	return strings.Contains(strings.ToLower(i.Config["cleanup.policy"]), "compact")
}

// Placeholder is the topic's, without its braces.
func (i Input) Placeholder() string { return strings.TrimSuffix("input."+i.Name, ".") }

// AllInputs begins with the load's own.
func (s *Scenario) AllInputs() []Input {
	return append([]Input{{Load: s.Load, Config: s.Topic.Config}}, s.Inputs...)
}

// Ordered says whether records share keys, and so have an order that Kafka keeps, which one topic gives them.
func (s *Scenario) Ordered() bool {
	return s.Load.Keys > 0 && !hasID(s.Load.Key) && s.Inputs == nil && !s.Load.Direct()
}

// Pace is that of all inputs together.
func (s *Scenario) Pace() fates.Pace {
	pace := fates.Pace{Idle: s.Load.Idle}
	for _, input := range s.AllInputs() {
		pace.Rate += input.Rate
	}
	return pace
}

// Subject names what a scenario tests.
func (s *Scenario) Subject() string {
	if s.App == nil {
		return s.Name
	}
	return s.Name + ": " + s.App.Name()
}

// Limit is the most that a count or a duration may be.
type Limit struct {
	Name string
	// Most is in seconds for a duration.
	Most float64
	line int
}

// Records is how many fall due within the duration.
func (s *Scenario) Records() int64 { return s.Pace().Within(s.Duration) }

// Streams says whether records are seen as they arrive, and so have a time and an order.
func (s *Scenario) Streams() bool { return s.FollowsIDs() && (s.App == nil || s.App.Query == nil) }

// FollowsIDs says whether each record is looked for at the far end.
func (s *Scenario) FollowsIDs() bool {
	return s.App == nil || s.App.Query != nil || s.App.Outputs != nil
}

// Expects says whether a count or a duration is judged.
func (s *Scenario) Expects(name string) bool {
	return slices.ContainsFunc(s.Expect, func(l Limit) bool { return l.Name == name })
}

// Params are the settings that run.json keeps, by which `compare` tells scenarios apart.
func (s *Scenario) Params() map[string]string {
	params := map[string]string{
		"scenario": s.Name, "duration": s.Duration.String(), "rate": fmt.Sprint(s.Load.Rate),
		"acks": string(s.Load.Producer.Acks), "partitions": fmt.Sprint(s.Topic.Partitions),
	}
	if s.App != nil {
		params["instances"] = fmt.Sprint(s.App.Instances)
	}
	return params
}

// Idempotent says whether the load asks for an idempotent producer.
func (l Load) Idempotent() bool {
	return !l.Producer.NoIdempotence && l.Producer.Acks == client.AcksAll
}
