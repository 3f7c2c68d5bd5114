package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	largestYAML = 1 << 20
	// Aliases multiply: a small file can stand for any amount.
	mostExpanded = 4 * largestYAML
	// The library compares each key of a mapping with every other.
	mostKeys = 1000
)

// NotYAML is the parser's complaint, such as "line 3: did not find expected key".
type NotYAML string

func (e NotYAML) Error() string { return string(e) }

// ReadYAML returns those of a file's documents that are not empty. Its errors leave the path out.
func ReadYAML(path string) (documents []*yaml.Node, _ error) {
	text, err := ReadFile(path, largestYAML)
	if err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if err := checkSize(documents); err != nil {
				return nil, err
			}
			for _, document := range documents {
				merge(document)
			}
			return documents, nil
		case err != nil:
			return nil, NotYAML(strings.TrimPrefix(err.Error(), "yaml: "))
		case document.Content[0].Tag != "!!null":
			documents = append(documents, &document)
		}
	}
}

// checkSize walks the nodes as a reader would, through their aliases.
func checkSize(documents []*yaml.Node) error {
	size, waiting := 0, slices.Clone(documents)
	for len(waiting) > 0 {
		n := waiting[len(waiting)-1]
		if n.Alias != nil {
			n = n.Alias
		}
		if n.Kind == yaml.MappingNode && len(n.Content) > 2*mostKeys {
			return TooLarge(fmt.Sprintf("the mapping on line %d is over the limit of %d keys", n.Line, mostKeys))
		}
		if size += len(n.Value) + len(n.Content); size > mostExpanded {
			return over("with its aliases written out, it", mostExpanded)
		}
		waiting = append(waiting[:len(waiting)-1], n.Content...)
	}
	return nil
}

// merge writes out each <<, which the library does only when it decodes into values. A mapping's own keys win, and then the earliest source.
func merge(n *yaml.Node) {
	for _, child := range n.Content {
		merge(child) // An anchor comes before its aliases, so it is done first.
	}
	if n.Kind != yaml.MappingNode {
		return
	}
	var own, inherited []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		sources := []*yaml.Node{pair[1]}
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		if pair[0].Tag != "!!merge" || slices.ContainsFunc(sources, func(s *yaml.Node) bool { return cmp.Or(s.Alias, s).Kind != yaml.MappingNode }) {
			own = append(own, pair...)
			continue
		}
		for _, source := range sources {
			inherited = append(inherited, cmp.Or(source.Alias, source).Content...)
		}
	}
	has := map[string]bool{}
	for pair := range slices.Chunk(own, 2) {
		has[pair[0].Value] = true
	}
	for pair := range slices.Chunk(inherited, 2) {
		if !has[pair[0].Value] {
			own, has[pair[0].Value] = append(own, pair...), true
		}
	}
	n.Content = own
}
