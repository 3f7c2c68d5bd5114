package attach

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/input"
)

const (
	defaultTimeout = 2 * time.Minute

	commandExample = `[docker, kill, "kafka-{id}"]`
)

// ReadFaults reads a faults file. What depends on the cluster is checked by Prepare.
func ReadFaults(path string) (*Faults, error) {
	root, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	f := &Faults{path: path, timeout: defaultTimeout, shared: commands{}, nodes: map[int32]nodeEntry{}}
	if f.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := f.eachEntry(root, f.readSetting); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(commandActions, func(a cluster.Action) bool { return undoneBy[a] != "" && f.firstLine(a) > 0 }) {
		return nil, fmt.Errorf("%s has no kill, stop or pause command; add one, such as kill: %s", path, commandExample)
	}
	for _, action := range commandActions {
		if undo, line := undoneBy[action], f.firstLine(action); undo != "" && line > 0 && f.firstLine(undo) == 0 {
			return nil, f.errorAt(line, "there is no %s command to undo %s with; add one", undo, action)
		}
	}
	return f, nil
}

func readDocument(path string) (*yaml.Node, error) {
	documents, err := input.ReadYAML(path)
	switch {
	case errors.As(err, new(input.NotYAML)):
		return nil, fmt.Errorf("%s is not valid YAML (%w); indent with spaces, and quote each argument that has braces, as in %s", path, err, commandExample)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w; --faults takes a small YAML file of commands", path, err)
	case len(documents) > 1:
		return nil, fmt.Errorf("%s, line %d: a second YAML document starts here; remove the ---", path, documents[1].Line)
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	return documents[0].Content[0], nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entry is a key, in lower case, and its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

func (f *Faults) eachEntry(mapping *yaml.Node, read func(entry) error) error {
	if mapping.Kind != yaml.MappingNode {
		return f.errorAt(mapping.Line, "expected lines of the form key: value; see docs/faults-file.md")
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		e := entry{strings.ToLower(pair[0].Value), pair[0].Line, resolve(pair[1])}
		if first, again := seen[e.key]; again {
			return f.errorAt(e.line, "%s is already on line %d; remove one of them", e.key, first)
		}
		seen[e.key] = e.line
		if err := read(e); err != nil {
			return err
		}
	}
	return nil
}

func (f *Faults) readSetting(e entry) (err error) {
	word := strings.ToLower(e.value.Value)
	switch e.key {
	case "timeout":
		if f.timeout, err = time.ParseDuration(word); err != nil || f.timeout <= 0 {
			return f.errorAt(e.line, "the timeout must be a time with its unit, such as 90s or 5m")
		}
		return nil
	case "topology":
		f.topology, f.topologyLine = cluster.Topology(word), e.line
		if f.topology != cluster.Combined && f.topology != cluster.Split {
			return f.errorAt(e.line, "the topology must be %s or %s", cluster.Combined, cluster.Split)
		}
		return nil
	case "nodes":
		return f.eachEntry(e.value, f.readNode)
	}
	if err := f.readCommand(e, f.shared, "timeout, topology and nodes"); err != nil {
		return err
	}
	// Without one, `docker compose kill` would take the whole cluster down.
	if shared := f.shared[cluster.Action(e.key)]; !shared.mentions(idPlaceholder) && !shared.mentions(namePlaceholder) {
		return f.errorAt(e.line, "%s would be the same for every node; put %s or %s in it, or give each node its own under nodes", e.key, idPlaceholder, namePlaceholder)
	}
	return nil
}

func (f *Faults) readNode(e entry) error {
	id, err := strconv.ParseInt(e.key, 10, 32)
	if err != nil {
		return f.errorAt(e.line, "%q is not a broker's id; the keys under nodes are numbers", e.key)
	}
	node := nodeEntry{line: e.line, commands: commands{}}
	err = f.eachEntry(e.value, func(e entry) error {
		if e.key != "name" {
			return f.readCommand(e, node.commands, "name")
		}
		if node.name = e.value.Value; node.name == "" {
			return f.errorAt(e.line, "the name must be one word, such as a host's or a container's")
		}
		return nil
	})
	f.nodes[int32(id)] = node
	return err
}

func (f *Faults) readCommand(e entry, into commands, otherKeys string) error {
	action := cluster.Action(e.key)
	if !slices.Contains(commandActions, action) {
		return f.errorAt(e.line, "unknown key %q; the keys here are kill, stop, start, pause, resume, %s", e.key, otherKeys)
	}
	if e.value.Kind != yaml.SequenceNode || len(e.value.Content) == 0 {
		return f.errorAt(e.line, "%s must be a list of arguments, such as %s; no shell splits it", action, commandExample)
	}
	read := command{line: e.line}
	for _, item := range e.value.Content {
		arg := resolve(item)
		if arg.Kind != yaml.ScalarNode {
			return f.errorAt(item.Line, "an argument of %s is not text; quote each one that has braces or a colon, as in %s", action, commandExample)
		}
		for _, found := range placeholder.FindAllStringSubmatch(arg.Value, -1) {
			if found[1] != idPlaceholder && found[1] != namePlaceholder {
				return f.errorAt(item.Line, "unknown placeholder %s; use %s or %s", found[1], idPlaceholder, namePlaceholder)
			}
		}
		read.args = append(read.args, arg.Value)
	}
	into[action] = read
	return nil
}
