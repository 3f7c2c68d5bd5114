// Package omb reads OpenMessaging Benchmark's workload and driver files into a benchmark's settings.
package omb

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/bench"
)

// field is one top-level entry of a file. Its name is in lower case.
type field struct {
	name string
	bench.Given
}

// document is a file's fields, from which each reader takes those that it knows.
type document struct {
	path   string
	fields []field
	named  map[string]bool
}

func load(path, kind, example string) (*document, error) {
	documents, err := input.ReadYAML(path)
	if errors.As(err, new(input.NotYAML)) {
		return nil, fmt.Errorf("%s is not valid YAML: %w", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s file %s: %w", kind, path, err)
	}
	d, foreign := &document{path: path, named: map[string]bool{}}, fmt.Errorf("%s is not a %s file, whose lines look like `%s`", path, kind, example)
	for _, each := range documents {
		if each.Content[0].Kind != yaml.MappingNode {
			return nil, foreign
		}
		if err := d.add(each.Content[0].Content); err != nil {
			return nil, err
		}
	}
	if len(d.fields) == 0 {
		return nil, foreign
	}
	return d, nil
}

func (d *document) add(keysAndValues []*yaml.Node) error {
	for i := 0; i < len(keysAndValues); i += 2 {
		key, value := keysAndValues[i], keysAndValues[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		f := field{strings.ToLower(key.Value), bench.Given{Text: value.Value, Place: fmt.Sprintf("%s:%d: %s", d.path, key.Line, key.Value)}}
		if value.Kind != yaml.ScalarNode {
			f.Text = nested
		}
		if d.named[f.name] {
			return fmt.Errorf("%s is given twice; remove one", f.Place)
		}
		if value.Tag != "!!null" {
			d.fields, d.named[f.name] = append(d.fields, f), true
		}
	}
	return nil
}

// nested stands for a list or a map, which no field that is honoured takes.
const nested = "(a list or a map)"

// take removes a field, and returns it if there was one.
func (d *document) take(name string) (bench.Given, bool) {
	i := slices.IndexFunc(d.fields, func(f field) bool { return f.name == strings.ToLower(name) })
	if i < 0 {
		return bench.Given{Place: d.path + ": " + name}, false
	}
	given := d.fields[i].Given
	d.fields = slices.Delete(d.fields, i, i+1)
	return given, true
}
