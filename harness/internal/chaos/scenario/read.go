package scenario

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/evidence/fates"
)

// The limits are in docs/scenarios.md.
const (
	longest        = 24 * time.Hour
	highestRate    = 100_000
	mostRecords    = 2_000_000_000
	mostKeys       = 100_000
	mostPartitions = 1000
	mostInstances  = 64
	largestValue   = 1_000_000 - 1000 // It must fit a batch.
)

// DefaultSettle is also how long the log must stand still where there is no app.
const DefaultSettle = 5 * time.Second

var format = yamlfile.Kind{Wanted: "a scenario is a small YAML file", Doc: "docs/scenarios.md", Quoting: `[./service, --brokers, "{bootstrap}"]`}

// Overrides are what the command line lays over a file.
type Overrides struct {
	// Duration is zero to keep the file's.
	Duration time.Duration
	// Random leaves out the file's faults, for Draw to replace.
	Random bool
}

// Read reads a scenario, and finds every mistake that does not depend on the target.
// An empty path gives the defaults, with no faults.
func Read(path string, overrides Overrides) (*Scenario, error) {
	if path == "" {
		return parse(format.Empty("random"), overrides)
	}
	file, err := format.Read(path)
	if err != nil {
		return nil, err
	}
	if file.Root.Line == 0 {
		return nil, file.ErrorAt(0, "it is empty; a scenario begins like `duration: 30s`, see %s", format.Doc)
	}
	return parse(file, overrides)
}

func parse(file *yamlfile.File, overrides Overrides) (*Scenario, error) {
	base := filepath.Base(file.Path)
	s := &Scenario{
		Name: strings.TrimSuffix(base, filepath.Ext(base)), Duration: 30 * time.Second, Drain: time.Minute,
		Topic: Topic{Partitions: 6},
		Load:  Load{Rate: 500, Keys: 100, Size: 100, Key: "key-" + turnMark, Producer: client.Producer{Acks: client.AcksAll, Linger: 5 * time.Millisecond}},
		file:  file, lines: map[string]int{},
	}
	if err := s.read(file.Root, "", s.topFields()); err != nil {
		return nil, err
	}
	if s.lines["expect"] == 0 {
		s.Expect = []Limit{{Name: fates.Lost}}
	}
	if overrides.Duration != 0 {
		s.Duration = overrides.Duration
		delete(s.lines, "duration")
	}
	if overrides.Random {
		s.Faults = nil
	}
	return s, s.Check()
}

func (s *Scenario) topFields() fields {
	return fields{
		"name":     verbatim(&s.Name),
		"duration": scalar(&s.Duration, timeUpTo(time.Second, longest)),
		"drain":    scalar(&s.Drain, timeUpTo(0, longest)),
		"seed":     scalar(&s.Seed, readSeed),
		"topic":    func(e yamlfile.Entry) error { return s.read(e.Value, "topic.", s.topicFields()) },
		"load":     func(e yamlfile.Entry) error { return s.read(e.Value, "load.", s.loadFields()) },
		"app":      s.readApp,
		"hunt":     s.readHunt,
		"faults":   s.readFaults,
		"expect":   s.readExpect,
	}
}

func (s *Scenario) topicFields() fields {
	return fields{
		"partitions": scalar(&s.Topic.Partitions, wholeUpTo(1, mostPartitions)),
		"replicas":   scalar(&s.Topic.Replicas, wholeUpTo(1, 100)),
		"config":     s.settings(&s.Topic.Config, strings.ToLower),
	}
}

func (s *Scenario) loadFields() fields {
	load := &s.Load
	return fields{
		"rate":        scalar(&load.Rate, readRate),
		"acks":        scalar(&load.Producer.Acks, wordOf(map[string]client.Acks{"0": client.AcksNone, "1": client.AcksLeader, "all": client.AcksAll, "-1": client.AcksAll})),
		"idempotence": scalar(&load.Producer.NoIdempotence, wordOf(map[string]bool{"true": false, "on": false, "false": true, "off": true})),
		"linger":      scalar(&load.Producer.Linger, timeUpTo(0, 10*time.Second)),
		"size":        scalar(&load.Size, bytesUpTo(largestValue)),
		"keys":        scalar(&load.Keys, readKeys),
		"key":         verbatim(&load.Key),
		"template":    func(e yamlfile.Entry) (err error) { load.Value, err = readTemplate(e.Value); return err },
	}
}

func readSeed(text string) (*int64, error) {
	seed, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, bad("cannot use %q; give a whole number", text)
	}
	return &seed, nil
}

func readRate(text string) (float64, error) {
	rate, ok := number(strings.TrimSuffix(text, "/s"))
	if !ok || rate < 1 || rate > highestRate {
		return 0, bad("cannot use %q; give records a second, from 1 to %d. For more, use `kafkalab bench`", text, highestRate)
	}
	return rate, nil
}

func readKeys(text string) (int, error) {
	if text == "none" {
		return 0, nil
	}
	return wholeUpTo(1, mostKeys)(text)
}

func (s *Scenario) readApp(e yamlfile.Entry) error {
	if from := valueOf(e.Value, "from"); from != nil && e.Value.Kind == yaml.MappingNode {
		return s.readAppFrom(e, from.Value)
	}
	source, err := filepath.Abs(s.file.Path)
	if err != nil {
		return err
	}
	s.App = &App{Instances: 1, Startup: time.Minute, Settle: DefaultSettle, source: source}
	if err := s.read(e.Value, "app.", s.appFields()); err != nil {
		return err
	}
	if s.App.Command == nil {
		return bad("it has no command; add one, such as command: [python3, relay.py]")
	}
	dir := s.App.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(s.file.Path), dir)
	}
	s.App.Dir, err = filepath.Abs(dir)
	return err
}

// readAppFrom takes the app of another scenario, which must describe it itself.
func (s *Scenario) readAppFrom(e yamlfile.Entry, path string) error {
	if len(e.Value.Content) != 2 {
		return bad("from takes the whole app from another scenario; leave the other keys out")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(s.file.Path), path)
	}
	file, err := format.Read(path)
	if err != nil {
		return bad("%v. Point from at the scenario that describes the app", err)
	}
	other, app := &Scenario{file: file, lines: map[string]int{}}, valueOf(file.Root, "app")
	if app == nil || valueOf(app, "from") != nil {
		return bad("%s does not describe an app; point from at the scenario that does", path)
	}
	if err := other.read(with(&yaml.Node{Kind: yaml.MappingNode}, "app", app), "", fields{"app": other.readApp}); err != nil {
		return err
	}
	s.App = other.App
	return other.checkApp()
}

func (s *Scenario) appFields() fields {
	app := s.App
	return fields{
		"command":   arguments(&app.Command),
		"env":       s.settings(&app.Env, strings.TrimSpace),
		"dir":       verbatim(&app.Dir),
		"instances": scalar(&app.Instances, wholeUpTo(1, mostInstances)),
		"startup":   scalar(&app.Startup, timeUpTo(time.Second, time.Hour)),
		"settle":    scalar(&app.Settle, timeUpTo(time.Second, time.Hour)),
		"output":    s.readOutput,
	}
}

func (s *Scenario) readOutput(e yamlfile.Entry) error {
	const forms = "give value, key, {json: PATH}, {header: NAME} or {command: [...]}"
	output := &s.App.Output
	if e.Value.Kind == yaml.ScalarNode {
		if scalar(&output.Key, wordOf(map[string]bool{"value": false, "key": true}))(e) != nil {
			return bad("cannot use %q; %s", e.Value.Value, forms)
		}
		return nil
	}
	if e.Value.Kind != yaml.MappingNode || len(e.Value.Content) != 2 {
		return bad("%s, and only one of them", forms)
	}
	return s.read(e.Value, "app.output.", s.outputFields())
}

func (s *Scenario) outputFields() fields {
	output := &s.App.Output
	return fields{"json": verbatim(&output.JSON), "header": verbatim(&output.Header), "command": arguments(&output.Command)}
}

func (s *Scenario) readExpect(e yamlfile.Entry) error {
	err := s.read(e.Value, "expect.", s.expectFields())
	if err == nil && len(s.Expect) == 0 {
		return bad("it lists nothing, so the run could not fail; write expect: {lost: 0}")
	}
	return err
}

func (s *Scenario) expectFields() fields {
	known := fields{}
	for _, name := range fates.Counts {
		known[name] = func(e yamlfile.Entry) error {
			var most int
			err := scalar(&most, wholeUpTo(0, mostRecords))(e)
			s.Expect = append(s.Expect, Limit{name, float64(most), e.Line})
			return err
		}
	}
	for _, name := range fates.Durations {
		known[name] = func(e yamlfile.Entry) error {
			var most time.Duration
			err := scalar(&most, timeUpTo(time.Millisecond, longest))(e)
			s.Expect = append(s.Expect, Limit{name, most.Seconds(), e.Line})
			return err
		}
	}
	return known
}

// errorAt reports a mistake on a key's line, if the file has that key.
func (s *Scenario) errorAt(key, format string, args ...any) error {
	return s.file.ErrorAt(s.lines[key], format, args...)
}
