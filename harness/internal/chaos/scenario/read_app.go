package scenario

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/yamlfile"
)

func (s *Scenario) readApp(e yamlfile.Entry) (err error) {
	app := &App{Instances: 1, Startup: time.Minute, Settle: DefaultSettle}
	s.App = app
	if err := cmp.Or(s.leaveInFile("app"), s.read(e.Value, "app.", s.appFields())); err != nil {
		return err
	}
	one, several := s.has("app.output"), s.has("app.outputs")
	switch {
	case app.Command == nil:
		return bad("it has no command; add one, such as command: [python3, relay.py]")
	case one && several:
		return s.errorAt("app.outputs", "outputs takes the place of output; move that into the list, as {topic: %q, id: ...}", outputTopic)
	case app.State != nil && s.FollowsIDs() && app.Query == nil && !slices.ContainsFunc(app.Outputs, func(o Output) bool { return o.Topic == outputTopic }):
		return s.errorAt("app.outputs", "every record would have to come out there, even one that is only counted; leave outputs out, and describe the dead letters with drops")
	case !one && !several && app.State == nil:
		app.Outputs = []Output{{Topic: outputTopic}}
	case !s.FollowsIDs() && app.State == nil && app.Check == nil:
		return s.errorAt("app.output", "with output: none, nothing would judge the app; add check or state")
	}
	if app.Dir, err = filepath.Abs(s.beside(app.Dir)); err != nil {
		return err
	}
	return s.checkPrograms()
}

func (s *Scenario) appFields() fields {
	app := s.App
	return fields{
		"command":   arguments(&app.Command),
		"env":       s.settings(&app.Env, strings.TrimSpace),
		"dir":       verbatim(&app.Dir),
		"instances": scalar(&app.Instances, wholeBetween(1, mostInstances)),
		"startup":   scalar(&app.Startup, timeBetween(time.Second, time.Hour)),
		"settle":    scalar(&app.Settle, timeBetween(time.Second, time.Hour)),
		"output":    s.readSingleOutput,
		"outputs":   eachItem(s.readOutput),
		"drops":     eachItem(s.readDrop),
		"state":     s.readState,
		"check":     arguments(&app.Check),
		"offsets":   scalar(&app.NewGroup, wordOf(map[string]bool{"start": false, "none": true})),
		"registry":  webAddress(&app.Registry),
		"watch":     scalar(&app.Watch, optional(readSwitch)),
	}
}

func (s *Scenario) readSingleOutput(e yamlfile.Entry) error {
	if strings.EqualFold(e.Value.Value, "none") {
		return nil
	}
	output := Output{Topic: outputTopic}
	err := s.readID(&output)(e)
	if s.App.Query == nil {
		s.App.Outputs = append(s.App.Outputs, output)
	}
	return err
}

func (s *Scenario) readOutput(e yamlfile.Entry) error {
	var output Output
	queried := len(s.App.Query)
	example := `{topic: "{input}-dlt", id: value}`
	switch err := s.mapping("app.outputs.", example, s.outputFields(&output))(e); {
	case err != nil:
		return err
	case len(s.App.Query) > queried && (queried > 0 || output.Topic != ""):
		return s.file.ErrorAt(e.Value.Line, "there can be one command, and it has no topic; write it as {id: {command: [...]}}")
	case len(s.App.Query) > queried:
		return nil
	case output.Topic == "":
		return s.file.ErrorAt(e.Value.Line, "this output has no topic; write it as %s", example)
	case slices.ContainsFunc(s.App.Outputs, func(other Output) bool { return other.Topic == output.Topic }):
		return s.file.ErrorAt(e.Value.Line, "%s is already among the outputs; remove one of them", output.Topic)
	}
	s.App.Outputs = append(s.App.Outputs, output)
	return nil
}

func (s *Scenario) outputFields(output *Output) fields {
	return fields{"topic": verbatim(&output.Topic), "id": s.readID(output), "schema": s.schema(&output.Schema, "app.outputs.schema.")}
}

func (s *Scenario) readID(output *Output) field {
	const forms = "give value, key, {json: PATH}, {header: NAME} or {command: [...]}"
	return func(e yamlfile.Entry) error {
		if e.Value.Kind == yaml.ScalarNode {
			if scalar(&output.Key, wordOf(map[string]bool{"value": false, "key": true}))(e) != nil {
				return bad("cannot use %q; %s", e.Value.Value, forms)
			}
			return nil
		}
		if e.Value.Kind != yaml.MappingNode || len(e.Value.Content) != 2 {
			return bad("%s, and only one of them", forms)
		}
		return s.read(e.Value, "app.output.", s.idFields(output))
	}
}

func (s *Scenario) idFields(output *Output) fields {
	return fields{"json": jsonPath(&output.JSON), "header": verbatim(&output.Header), "command": arguments(&s.App.Query)}
}

func (s *Scenario) readDrop(e yamlfile.Entry) error {
	const example = "{json: amount, below: 10}"
	var drop Drop
	if err := s.mapping("app.drops.", example, dropFields(&drop))(e); err != nil {
		return err
	}
	if drop == (Drop{JSON: drop.JSON}) {
		return bad("say which records, with equals, below, above, matches or input, as in %s", example)
	}
	s.App.Drops = append(s.App.Drops, drop)
	return nil
}

func dropFields(drop *Drop) fields {
	bound := optional(func(text string) (float64, error) {
		n, ok := number(text)
		if !ok {
			return 0, bad("cannot use %q; give a number, with a point before its decimals", text)
		}
		return n, nil
	})
	return fields{
		"input": verbatim(&drop.Input), "json": jsonPath(&drop.JSON), "below": scalar(&drop.Below, bound), "above": scalar(&drop.Above, bound),
		"equals": func(e yamlfile.Entry) error {
			if drop.Equals = &e.Value.Value; e.Value.Kind != yaml.ScalarNode {
				return bad("give one value; for several, list a rule for each")
			}
			return nil
		},
		"matches": func(e yamlfile.Entry) (err error) {
			if drop.Matches, err = regexp.Compile(e.Value.Value); err != nil || e.Value.Value == "" {
				return bad("give a regular expression, such as '^test-', in quotes")
			}
			return nil
		},
	}
}

func (s *Scenario) readState(e yamlfile.Entry) error {
	state, sums := &State{Number: Text}, false
	s.App.State = state
	if err := s.mapping("app.state.", "{rule: count, value: long}", s.stateFields(state, &sums), "rule")(e); err != nil {
		return err
	}
	if sums != (state.Sum != "") {
		return bad("a sum needs the input's field, as in {rule: sum, of: amount}, and a count takes none")
	}
	return nil
}

func (s *Scenario) stateFields(state *State, sums *bool) fields {
	return fields{
		"rule": scalar(sums, wordOf(map[string]bool{"count": false, "sum": true})), "of": jsonPath(&state.Sum), "by": jsonPath(&state.By),
		"value": func(e yamlfile.Entry) error {
			if e.Value.Kind == yaml.ScalarNode {
				return scalar(&state.Number, oneOf(Text, Long, Int, Double))(e)
			}
			return s.mapping("app.state.value.", "text, long, int, double or {json: PATH}", fields{"json": jsonPath(&state.JSON)}, "json")(e)
		},
	}
}

var index = regexp.MustCompile(`\[(\d+)\]`)

// jsonPath takes $.a[0].b as well as gjson's a.0.b.
func jsonPath(into *string) field {
	return func(e yamlfile.Entry) error {
		err := verbatim(into)(e)
		*into = cmp.Or(strings.TrimPrefix(index.ReplaceAllString(strings.TrimPrefix(*into, "$"), ".$1"), "."), "@this")
		return err
	}
}
