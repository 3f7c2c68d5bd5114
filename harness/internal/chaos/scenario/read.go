package scenario

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/evidence/fates"
)

// The limits are in docs/reference/scenarios.md.
const (
	longest        = 24 * time.Hour
	highestRate    = 100_000
	mostRecords    = 2_000_000_000
	mostKeys       = 100_000
	mostPartitions = 1000
	mostInstances  = 64
	mostTopics     = 16
	largestValue   = 1_000_000 - 1000 // It must fit a batch.
)

// DefaultSettle is also how long the log must stand still where there is no app.
const DefaultSettle = 5 * time.Second

var format = yamlfile.Kind{Wanted: "a scenario is a small YAML file", Doc: "docs/reference/scenarios.md", Quoting: `[./service, --brokers, "{bootstrap}"]`}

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
		file:  file, places: map[string]place{}, sources: map[string]string{},
	}
	if err := s.read(file.Root, "", s.topFields()); err != nil {
		return nil, err
	}
	if !s.has("expect") && (s.FollowsIDs() || !s.Load.Direct()) {
		s.Expect = []Limit{{Name: fates.Lost}}
	}
	if s.App != nil && s.App.State != nil && !s.Expects(fates.WrongTotals) {
		s.Expect = append(s.Expect, Limit{Name: fates.WrongTotals})
	}
	for i := range s.Inputs {
		s.Inputs[i].inherit(s.Load)
	}
	if overrides.Duration != 0 {
		s.Duration = overrides.Duration
		delete(s.places, "duration")
	}
	if overrides.Random {
		s.Faults = nil
	}
	return s, s.Check()
}

func (s *Scenario) topFields() fields {
	return fields{
		"name":     verbatim(&s.Name),
		"duration": scalar(&s.Duration, timeBetween(time.Second, longest)),
		"drain":    scalar(&s.Drain, timeBetween(0, longest)),
		"seed":     scalar(&s.Seed, readSeed),
		"topic":    func(e yamlfile.Entry) error { return s.read(e.Value, "topic.", s.topicFields()) },
		"load":     s.orFrom(s.readLoad),
		"inputs":   s.orFrom(s.readInputs),
		"app":      s.orFrom(s.readApp),
		"hunt":     s.readHunt,
		"faults":   s.readFaults,
		"expect":   s.readExpect,
	}
}

func (s *Scenario) topicFields() fields {
	return fields{
		"partitions": scalar(&s.Topic.Partitions, wholeBetween(1, mostPartitions)),
		"replicas":   scalar(&s.Topic.Replicas, wholeBetween(1, 100)),
		"config":     s.settings(&s.Topic.Config, strings.ToLower),
	}
}

func readSeed(text string) (*int64, error) {
	seed, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, bad("cannot use %q; give a whole number", text)
	}
	return &seed, nil
}

// orFrom reads a key's value or, if that is {from: FILE}, the same key of another scenario, which must describe it itself.
func (s *Scenario) orFrom(read field) field {
	return func(e yamlfile.Entry) error {
		path := fromOf(e.Value)
		if path == "" {
			return read(e)
		}
		if len(e.Value.Content) != 2 {
			return bad("from takes the whole %s from another scenario; leave the other keys out", e.Key)
		}
		other, err := format.Read(s.beside(path))
		if err != nil {
			return bad("%v. Point from at the scenario that describes the %s", err, e.Key)
		}
		value := valueOf(other.Root, e.Key)
		if value == nil || fromOf(value) != "" {
			return bad("%s does not describe the %s; point from at the scenario that does", other.Path, e.Key)
		}
		own := s.file
		defer func() { s.file = own }()
		s.file = other
		return cmp.Or(s.leaveInFile(e.Key), s.read(with(&yaml.Node{Kind: yaml.MappingNode}, e.Key, value), "", fields{e.Key: read}))
	}
}

func fromOf(value *yaml.Node) string {
	if value.Kind != yaml.MappingNode || valueOf(value, "from") == nil {
		return ""
	}
	return valueOf(value, "from").Value
}

// beside resolves a path against the folder of the file that is being read.
func (s *Scenario) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.file.Path), path)
}

// leaveInFile keeps a part out of the saved scenario, because it may hold secrets or name files beside this one.
func (s *Scenario) leaveInFile(key string) (err error) {
	s.sources[key], err = filepath.Abs(s.file.Path)
	return err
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
			err := scalar(&most, wholeBetween(0, mostRecords))(e)
			s.Expect = append(s.Expect, Limit{name, float64(most), e.Line})
			return err
		}
	}
	for _, name := range fates.Durations {
		known[name] = func(e yamlfile.Entry) error {
			var most time.Duration
			err := scalar(&most, timeBetween(time.Millisecond, longest))(e)
			s.Expect = append(s.Expect, Limit{name, most.Seconds(), e.Line})
			return err
		}
	}
	return known
}

// place is where a key stands, which after {from: FILE} is in another file than the scenario's own.
type place struct {
	file *yamlfile.File
	line int
}

func (s *Scenario) has(key string) bool { return s.places[key].file != nil }

// errorAt reports a mistake on a key's line, if that key was given.
func (s *Scenario) errorAt(key, format string, args ...any) error {
	at := s.places[key]
	return cmp.Or(at.file, s.file).ErrorAt(at.line, format, args...)
}
