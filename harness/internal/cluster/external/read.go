package external

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/cluster"
)

const (
	defaultTimeout = 2 * time.Minute

	commandExample = `[docker, kill, "kafka-{id}"]`
)

var format = yamlfile.Kind{Wanted: "--faults takes a small YAML file of commands", Doc: "docs/reference/faults-file.md", Quoting: commandExample}

// ReadFaults reads a faults file. What depends on the cluster is checked by Prepare.
func ReadFaults(path string) (*Faults, error) {
	file, err := format.Read(path)
	if err != nil {
		return nil, err
	}
	f := &Faults{file: file, timeout: defaultTimeout, shared: commands{}, nodes: map[int32]nodeEntry{}}
	if f.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := f.file.Each(file.Root, f.readSetting); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(commandActions, func(a cluster.Action) bool { return undoneBy[a] != "" && f.firstLine(a) > 0 }) {
		return nil, fmt.Errorf("%s has no kill, stop or pause command; add one, such as kill: %s", path, commandExample)
	}
	for _, action := range commandActions {
		if undo, line := undoneBy[action], f.firstLine(action); undo != "" && line > 0 && f.firstLine(undo) == 0 {
			return nil, f.file.ErrorAt(line, "there is no %s command to undo %s with; add one", undo, action)
		}
	}
	return f, nil
}

func (f *Faults) readSetting(e yamlfile.Entry) (err error) {
	word := strings.ToLower(e.Value.Value)
	switch e.Key {
	case "timeout":
		if f.timeout, err = time.ParseDuration(word); err != nil || f.timeout <= 0 {
			return f.file.ErrorAt(e.Line, "the timeout must be a time with its unit, such as 90s or 5m")
		}
		return nil
	case "topology":
		f.topology, f.topologyLine = cluster.Topology(word), e.Line
		if f.topology != cluster.Combined && f.topology != cluster.Split {
			return f.file.ErrorAt(e.Line, "the topology must be %s or %s", cluster.Combined, cluster.Split)
		}
		return nil
	case "nodes":
		return f.file.Each(e.Value, f.readNode)
	}
	if err := f.readCommand(e, f.shared, "timeout, topology and nodes"); err != nil {
		return err
	}
	// Without one, `docker compose kill` would take the whole cluster down.
	if shared := f.shared[cluster.Action(e.Key)]; !shared.mentions(idPlaceholder) && !shared.mentions(namePlaceholder) {
		return f.file.ErrorAt(e.Line, "%s would be the same for every node; put %s or %s in it, or give each node its own under nodes", e.Key, idPlaceholder, namePlaceholder)
	}
	return nil
}

func (f *Faults) readNode(e yamlfile.Entry) error {
	id, err := strconv.ParseInt(e.Key, 10, 32)
	if err != nil {
		return f.file.ErrorAt(e.Line, "%q is not a broker's id; the keys under nodes are numbers", e.Key)
	}
	if first, twice := f.nodes[int32(id)]; twice {
		return f.file.ErrorAt(e.Line, "broker %d is already on line %d; keep one of the two", id, first.line)
	}
	node := nodeEntry{line: e.Line, commands: commands{}}
	err = f.file.Each(e.Value, func(e yamlfile.Entry) error {
		if e.Key != "name" {
			return f.readCommand(e, node.commands, "name")
		}
		if node.name = e.Value.Value; node.name == "" {
			return f.file.ErrorAt(e.Line, "the name must be one word, such as a host's or a container's")
		}
		return nil
	})
	f.nodes[int32(id)] = node
	return err
}

func (f *Faults) readCommand(e yamlfile.Entry, into commands, otherKeys string) error {
	action := cluster.Action(e.Key)
	if !slices.Contains(commandActions, action) {
		return f.file.ErrorAt(e.Line, "unknown key %q; the keys here are kill, stop, start, pause, resume, %s", e.Key, otherKeys)
	}
	if e.Value.Kind != yaml.SequenceNode || len(e.Value.Content) == 0 {
		return f.file.ErrorAt(e.Line, "%s must be a list of arguments, such as %s; no shell splits it", action, commandExample)
	}
	read := command{line: e.Line}
	for _, item := range e.Value.Content {
		arg := yamlfile.Resolve(item)
		if arg.Kind != yaml.ScalarNode {
			return f.file.ErrorAt(item.Line, "an argument of %s is not text; quote each one that has braces or a colon, as in %s", action, commandExample)
		}
		for _, found := range placeholder.FindAllStringSubmatch(arg.Value, -1) {
			if found[1] != idPlaceholder && found[1] != namePlaceholder {
				return f.file.ErrorAt(item.Line, "unknown placeholder %s; use %s or %s", found[1], idPlaceholder, namePlaceholder)
			}
		}
		read.args = append(read.args, arg.Value)
	}
	into[action] = read
	return nil
}
