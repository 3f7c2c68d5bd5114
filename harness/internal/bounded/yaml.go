package bounded

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	largestYAML = 1 << 20
	// Aliases multiply: a small file can stand for any amount.
	mostExpanded = 4 * largestYAML
	// The library compares each key of a mapping with every other.
	mostKeys = 1000
)

// ReadYAML returns those of a file's documents that are not empty.
// An error is TooLarge, an *fs.PathError, or else the parser's.
func ReadYAML(path string) (documents []*yaml.Node, _ error) {
	text, err := ReadFile(path, largestYAML)
	if err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, checkSize(documents)
		case err != nil:
			return nil, err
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
			return TooLarge(fmt.Sprintf("too large: the mapping on line %d has over %d keys", n.Line, mostKeys))
		}
		if size += len(n.Value) + len(n.Content); size > mostExpanded {
			return over(mostExpanded) + ", once its aliases are written out"
		}
		waiting = append(waiting[:len(waiting)-1], n.Content...)
	}
	return nil
}
