package scenario

import (
	"cmp"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/evidence/fates"
)

// Check finds the mistakes that take more than one key to see.
func (s *Scenario) Check() error {
	switch {
	case s.Duration < time.Second || s.Duration > longest:
		return s.errorAt("duration", "the duration must be from 1s to %v", longest)
	case s.Records() > mostRecords:
		return s.errorAt("load.rate", "that is %d records, and the limit is %d; lower the rate or the duration", s.Records(), mostRecords)
	case s.AllInputs()[0].Compacted():
		return s.errorAt("topic.config", "records that compaction removes would count as lost; leave cleanup.policy out, and list a table under inputs")
	}
	return cmp.Or(s.checkHunt(), s.checkLoad(), s.checkInputs(), s.checkSchemas(), s.checkApp(), s.checkFaults(), s.checkExpect())
}

// checkRecords is for the load, and for each other input.
func (s *Scenario) checkRecords(load Load, prefix string) error {
	given := slices.DeleteFunc([]string{"template", "hex", "samples", "size"}, func(key string) bool { return !s.has(prefix + key) })
	switch {
	case len(given) > 1:
		return s.errorAt(prefix+given[1], "the %s decides a value, so %s cannot; leave one of them out", given[0], given[1])
	case s.has(prefix+"key") && load.Keys == 0:
		return s.errorAt(prefix+"key", "with keys: none, records have no key; leave one of them out")
	case load.Schema != nil && load.Values == nil:
		return s.errorAt(prefix+"schema", "a schema needs records to encode; add a template or samples, in JSON")
	}
	if err := checkMarks(load.Key); err != nil {
		return s.errorAt(prefix+"key", "key: %w", err)
	}
	return nil
}

// checkSchemas tries each template with the lowest and the highest id and key.
func (s *Scenario) checkSchemas() error {
	for _, input := range s.AllInputs() {
		if input.Schema == nil {
			continue
		}
		key := "load.schema"
		if input.Name != "" {
			key = "inputs." + input.Name + ".schema"
		}
		for _, template := range input.Values {
			for _, record := range [][]byte{fill(template, FirstID, 0), fill(template, FirstAtRates+mostRecords, int64(max(input.Keys-1, 0)))} {
				if _, err := input.Schema.Encode(record); err != nil {
					return s.errorAt(key, "the schema does not fit the record %.200s: %w", record, err)
				}
			}
		}
	}
	return nil
}

func (s *Scenario) checkLoad() error {
	load := s.Load
	switch {
	case s.has("load.idempotence") && !load.Producer.NoIdempotence && load.Producer.Acks != client.AcksAll:
		return s.errorAt("load.idempotence", "idempotence needs acks: all; leave it out, and it is on wherever it can be")
	case !load.Direct():
		return nil
	case load.URL != "" && load.Command != nil:
		return s.errorAt("load.command", "the load goes over http or to a command; leave one of them out")
	case s.App == nil:
		return s.errorAt("load", "with http or command the load goes to the app, and the scenario has none; add app: {command: [...]}")
	case s.App.NewGroup:
		return s.errorAt("app.offsets", "the load goes to the app itself, so the lab sets no offsets anyway; leave offsets out")
	case s.Inputs != nil:
		return s.errorAt("inputs", "a load that goes to the app itself cannot have other inputs; leave them out")
	}
	for _, key := range []string{"acks", "idempotence", "linger"} {
		if s.has("load." + key) {
			return s.errorAt("load."+key, "%s is for the lab's producer, and this load goes to the app; leave it out", key)
		}
	}
	return cmp.Or(s.checkProgram("load.command", load.Command), s.checkPlaceholders("load.command", load.Command))
}

func (s *Scenario) checkInputs() error {
	if s.Inputs != nil && s.App == nil {
		return s.errorAt("inputs", "more inputs are for an app to read, and the scenario has none; add app: {command: [...]}")
	}
	// Each key of a compacted input takes a turn of all the inputs from the warm-up's ids, half of which are for that.
	mostCompacted, compacted := (FirstAtRates-FirstID)/2/len(s.AllInputs()), 0
	for _, input := range s.AllInputs() {
		if input.Compacted() {
			compacted += input.Keys
		}
		switch {
		case compacted > mostCompacted:
			return s.errorAt("inputs", "with %d inputs, the compacted ones may have %d keys in all; give them fewer", len(s.AllInputs()), mostCompacted)
		case s.Inputs != nil && (input.Rate != math.Trunc(input.Rate) || s.Pace().Rate > highestRate):
			return s.errorAt("inputs", "with several inputs, each rate must be a whole number, and all together at most %d", highestRate)
		case input.Compacted() && (input.Keys == 0 || hasID(input.Key)):
			return s.errorAt("inputs", "the compacted input %s needs keys that come again; give it keys: 100 and a key such as key-{n}", input.Name)
		}
	}
	return nil
}

// checkPrograms runs as soon as the app is read, so that a mistake has its line in whichever file that is.
func (s *Scenario) checkPrograms() error {
	if info, err := os.Stat(s.App.Dir); err != nil || !info.IsDir() {
		return s.errorAt("app.dir", "there is no folder %s for the app to start in; dir counts from the scenario's folder", s.App.Dir)
	}
	return cmp.Or(s.checkProgram("app.command", s.App.Command), s.checkProgram("app.output.command", s.App.Query), s.checkProgram("app.check", s.App.Check))
}

func (s *Scenario) checkApp() error {
	app := s.App
	if app == nil {
		return nil
	}
	return cmp.Or(
		s.checkPlaceholders("app.env", slices.Collect(maps.Values(app.Env))), s.checkPlaceholders("app.command", app.Command),
		s.checkPlaceholders("app.output.command", app.Query), s.checkPlaceholders("app.check", app.Check), s.checkOutputs(), s.checkDrops(), s.checkState(),
	)
}

var topicName = regexp.MustCompile(`^[\w.-]{1,180}$`)

func (s *Scenario) checkOutputs() error {
	names := append(s.inputPlaceholders(), outputTopic, "{group}")
	for _, output := range s.App.Outputs {
		for _, name := range placeholder.FindAllString(output.Topic, -1) {
			if !slices.Contains(names, name) {
				return s.errorAt("app.outputs", "a topic cannot be named after %s; %s", name, choices(name, names))
			}
		}
		switch {
		case !topicName.MatchString(placeholder.ReplaceAllString(output.Topic, "x")):
			return s.errorAt("app.outputs", "%q is no name for a topic; use letters, digits, dots, - and _", output.Topic)
		case slices.Contains(s.inputPlaceholders(), output.Topic) && !s.Load.Direct():
			return s.errorAt("app.outputs", "%s is an input, where every record would seem to have come out; name a topic that the app writes", output.Topic)
		}
	}
	return nil
}

func (s *Scenario) checkDrops() error {
	for _, drop := range s.App.Drops {
		switch {
		case drop.Input != "" && !slices.ContainsFunc(s.Inputs, func(i Input) bool { return i.Name == drop.Input }):
			return s.errorAt("app.drops", "drops names the input %s, and inputs has none of that name", drop.Input)
		case drop.JSON != "" && !slices.ContainsFunc(s.exampleRecords(), func(r Record) bool { return gjson.GetBytes(r.Text, drop.JSON).Exists() }):
			return s.errorAt("app.drops", "drops looks at the field %s, which no record of the load has; correct the path, or add it to the template", drop.JSON)
		}
	}
	return nil
}

func (s *Scenario) checkState() error {
	state := s.App.State
	if state == nil {
		return nil
	}
	for _, record := range s.exampleRecords() {
		if _, _, err := state.Share(record); err != nil && !record.Exempt {
			return s.errorAt("app.state", "state cannot use the record %.200s: %w", record.Text, err)
		}
	}
	return nil
}

// exampleRecords has one of each template.
func (s *Scenario) exampleRecords() (examples []Record) {
	records, inputs := NewRecords(s, 0), s.AllInputs()
	for i, input := range inputs {
		for number := range min(max(len(input.Values), 1), FirstID/len(inputs)) {
			examples = append(examples, records.Make(int64(number*len(inputs)+i)))
		}
	}
	return examples
}

func (s *Scenario) checkProgram(key string, command []string) error {
	if command == nil {
		return nil
	}
	program := command[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(s.App.Dir, program)
	}
	if _, err := exec.LookPath(program); err != nil {
		return s.errorAt(key, "the app cannot start: %w. Build or install it; a program in the scenario's folder is written ./NAME, and each argument is an item of the list", err)
	}
	return nil
}

// placeholder matches those that package app fills in.
var placeholder = regexp.MustCompile(`\{\w+(\.[\w-]+)?\}`)

func (s *Scenario) inputPlaceholders() (names []string) {
	for _, input := range s.AllInputs() {
		names = append(names, "{"+input.Placeholder()+"}")
	}
	return names
}

// checkPlaceholders looks only at texts that are one word in braces: in a longer one, such as awk's, braces may be the program's own.
func (s *Scenario) checkPlaceholders(key string, texts []string) error {
	known := append(s.inputPlaceholders(), "{bootstrap}", outputTopic, "{group}", "{instance}", "{dir}", "{registry}")
	for _, text := range texts {
		if placeholder.FindString(text) != text || slices.Contains(known, text) || text == "{port}" {
			continue
		}
		if nearest, slipped := slipOf(strings.ToLower(text), known); slipped {
			return s.errorAt(key, "unknown placeholder %s; did you mean %s?", text, nearest)
		}
		if strings.HasPrefix(text, "{input.") {
			return s.errorAt(key, "there is no %s; add that name under inputs", text)
		}
	}
	return nil
}

// checkExpect refuses what this scenario cannot observe, which would always hold.
func (s *Scenario) checkExpect() error {
	for _, limit := range s.Expect {
		var why string
		switch {
		case limit.Name == fates.WrongTotals && (s.App == nil || s.App.State == nil):
			why = "the app has no state"
		case !s.FollowsIDs() && (limit.Name == fates.Lost && s.Load.Direct() || limit.Name == fates.Unmatched && s.App.State == nil ||
			slices.Contains([]string{fates.Duplicated, fates.Reordered, fates.LongestOutage, fates.EndToEndP99}, limit.Name)):
			why = "no ids are looked for in this app's output"
		case !s.Streams() && slices.Contains([]string{fates.Reordered, fates.LongestOutage, fates.EndToEndP99}, limit.Name):
			why = "a command tells which records arrived, but not when or in what order"
		case limit.Name == fates.Reordered && !s.Ordered():
			why = "Kafka keeps order only among records that one producer sends to one topic with one key, and these share none"
		case limit.Name == fates.Crashed && s.App == nil:
			why = "the scenario has no app"
		case limit.Name == fates.LostCommits && s.App != nil:
			why = "the lab cannot tell which of an app's commits were acknowledged"
		default:
			continue
		}
		return s.file.ErrorAt(limit.line, "%s cannot be judged: %s; leave it out", limit.Name, why)
	}
	return nil
}
