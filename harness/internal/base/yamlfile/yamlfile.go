// Package yamlfile reads the YAML files that users write by hand, so that every
// mistake is reported with its line.
package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/input"
)

// Kind is a kind of file, as its errors speak of it.
type Kind struct {
	// Wanted is the remedy for a file that cannot be read, and Doc the page that describes the kind.
	Wanted, Doc string
	// Quoting is an example of a value with braces, rightly quoted.
	Quoting string
}

// File is one YAML document.
type File struct {
	Kind
	// Path is as the user typed it.
	Path string
	// Root is an empty mapping if the file has no content.
	Root *yaml.Node
}

// Read reads a file, within the limits of package input.
func (k Kind) Read(path string) (*File, error) {
	f := k.Empty(path)
	documents, err := input.ReadYAML(path)
	switch {
	case errors.As(err, new(input.NotYAML)):
		return nil, fmt.Errorf("%s is not valid YAML (%w); indent with spaces, and quote each argument that has braces, as in %s", path, err, k.Quoting)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w; %s", path, err, k.Wanted)
	case len(documents) > 1:
		return nil, f.ErrorAt(documents[1].Line, "a second YAML document starts here; remove the ---")
	case len(documents) == 1:
		f.Root = documents[0].Content[0]
	}
	return f, nil
}

// Empty is a file with no content.
func (k Kind) Empty(path string) *File {
	return &File{Kind: k, Path: path, Root: &yaml.Node{Kind: yaml.MappingNode}}
}

// ErrorAt is a mistake on a line. Line 0 stands for the file as a whole.
func (f *File) ErrorAt(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", f.Path, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s, line %d: %w", f.Path, line, fmt.Errorf(format, args...))
}

// Entry is a key and its value.
type Entry struct {
	// Key is in its one spelling, and Typed as the file has it.
	Key, Typed string
	Line       int
	Value      *yaml.Node
}

// Each reads a mapping's entries in order, with keys in lower case, and refuses a key that comes twice.
func (f *File) Each(mapping *yaml.Node, read func(Entry) error) error {
	return f.EachSpelled(mapping, strings.ToLower, read)
}

// EachSpelled is Each with another rule for which keys are the same.
func (f *File) EachSpelled(mapping *yaml.Node, spell func(string) string, read func(Entry) error) error {
	if mapping.Kind != yaml.MappingNode {
		return f.ErrorAt(mapping.Line, "expected lines of the form key: value; see %s", f.Doc)
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		e := Entry{spell(pair[0].Value), pair[0].Value, pair[0].Line, Resolve(pair[1])}
		if first, again := seen[e.Key]; again {
			return f.ErrorAt(e.Line, "%s is already on line %d; remove one of them", e.Key, first)
		}
		seen[e.Key] = e.Line
		if err := read(e); err != nil {
			return err
		}
	}
	return nil
}

// Resolve follows an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
