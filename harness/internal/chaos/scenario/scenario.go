// Package scenario reads, checks, draws and saves the files that `kafkalab chaos`
// runs. docs/scenarios.md describes the format.
package scenario

import (
	_ "embed" // For the schema.
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/faults"
)

// Schema is the format as a JSON Schema, for editors.
//
//go:embed scenario.schema.json
var Schema string

// Scenario is a load, a timeline of faults, and what is expected of them.
type Scenario struct {
	// Name is the file's, without its folder and ending.
	Name            string
	Duration, Drain time.Duration
	// Seed is nil unless the file has one.
	Seed  *int64
	Topic Topic
	Load  Load
	// App is nil if the lab's own consumer reads.
	App *App
	// Hunt is nil unless the scenario is a round of a hunt, whose random clients then stand for both load and app.
	Hunt *Hunt
	// Faults are in the order of their times.
	Faults []faults.Fault
	Expect []Limit

	file *yamlfile.File
	// lines has the line of each key that was given, such as "topic.replicas".
	lines map[string]int
	login []secret.Text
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
	// Key and Value are templates. Without one, a value is the record's number and Size bytes in all.
	Key, Value string
}

// Ordered says whether records share keys, and so have an order that Kafka keeps.
func (l Load) Ordered() bool { return l.Keys > 0 && !hasID(l.Key) }

// App is the user's program.
type App struct {
	Command []string
	Env     map[string]string
	// Dir is where it starts.
	Dir       string
	Instances int
	// Startup is how long it may take until a record comes through.
	Startup time.Duration
	// Settle is how long its output must stand still, with all input committed, before what is missing is lost.
	Settle time.Duration
	Output Output

	// source is the absolute path of the file that describes it, or empty if there is none.
	source string
}

// Name is the program, and the files among its arguments. The other arguments may hold secrets.
func (a *App) Name() string {
	words := []string{filepath.Base(a.Command[0])}
	for _, argument := range a.Command[1:] {
		if a.isFile(argument) {
			words = append(words, argument)
		}
	}
	return strings.Join(words, " ")
}

func (a *App) isFile(argument string) bool {
	if !filepath.IsAbs(argument) {
		argument = filepath.Join(a.Dir, argument)
	}
	_, err := os.Stat(argument)
	return err == nil
}

// Subject names what a scenario tests.
func (s *Scenario) Subject() string {
	if s.App == nil {
		return s.Name
	}
	return s.Name + ": " + s.App.Name()
}

// Output says where a record's id is found, once it has been through the app. The zero value is an unchanged value.
type Output struct {
	Key          bool
	JSON, Header string
	// Command prints the ids, and then there is no output topic.
	Command []string
}

// Limit is the most that a count or a duration may be.
type Limit struct {
	Name string
	// Most is in seconds for a duration.
	Most float64
	line int
}

// Records is how many fall due within the duration.
func (s *Scenario) Records() int64 {
	const roundingError = 1e-6
	return int64(math.Ceil(s.Duration.Seconds()*s.Load.Rate - roundingError))
}

// Streams says whether records are seen as they arrive, and so have a time and an order.
func (s *Scenario) Streams() bool { return s.App == nil || s.App.Output.Command == nil }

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
