package clusterfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/cluster"
)

const (
	mostNodes, mostPorts = 20, 20
	largestTemplate      = 1 << 20

	commandExample = `[./broker, --listen, "127.0.0.1:{port}"]`
	programKeys    = "prepare, start, env, files"
)

var (
	format = yamlfile.Kind{Wanted: "--cluster takes a small YAML file that says how to start a broker", Doc: "docs/reference/cluster-file.md", Quoting: commandExample}

	word         = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	fileName     = regexp.MustCompile(`^\w[\w.-]*$`)
	variableName = regexp.MustCompile(`^[^=\s]+$`)
)

// Read reads a cluster file, and checks all that can be known without running it.
func Read(path string) (*File, error) {
	source, err := format.Read(path)
	if err != nil {
		return nil, err
	}
	f := &File{
		source: source, name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), ids: []int32{1},
		durable: true, replicates: true, lines: map[string]int{},
	}
	if f.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := f.eachKey(source.Root, f.readKey); err != nil {
		return nil, err
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	return f, nil
}

// eachKey takes a key with nothing after it, whose entries may all be commented out, as left out.
func (f *File) eachKey(mapping *yaml.Node, read func(yamlfile.Entry) error) error {
	spell := func(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }
	return f.source.EachSpelled(mapping, spell, func(e yamlfile.Entry) error {
		if e.Value.Tag == "!!null" {
			return nil
		}
		return read(e)
	})
}

func (f *File) readKey(e yamlfile.Entry) (err error) {
	f.lines[e.Key] = e.Line
	switch e.Key {
	case "name":
		f.name, err = f.readLabel(e)
	case "version":
		f.version, err = f.readLabel(e)
	case "nodes":
		err = f.readNodes(e)
	case "topology":
		if f.topology, err = input.OneOf(e.Value.Value, []cluster.Topology{cluster.Combined, cluster.Split}); err != nil {
			err = f.source.ErrorAt(e.Line, "the topology %w", err)
		}
	case "ports", "peer_ports":
		err = f.readPorts(e)
	case "lists":
		f.lists, err = f.readTemplates(e, strings.ToLower, word, f.readText)
	case "timers":
		f.timers = map[string]string{}
		err = f.source.Each(e.Value, f.readTimer)
	case "fast_timers":
		err = f.readBool(e, &f.fastTimers)
	case "durable":
		err = f.readBool(e, &f.durable)
	case "replicates":
		err = f.readBool(e, &f.replicates)
	case "controller":
		f.controller = new(program)
		err = f.eachKey(e.Value, func(e yamlfile.Entry) error { return f.readProgramKey(e, f.controller, programKeys) })
	default:
		err = f.readProgramKey(e, &f.broker, "name, version, nodes, ports, peer_ports, "+programKeys+", lists, controller, topology, timers, fast_timers, durable, replicates")
	}
	return err
}

func (f *File) readProgramKey(e yamlfile.Entry, p *program, keys string) (err error) {
	asTyped := func(key string) string { return key }
	switch e.Key {
	case "prepare":
		p.prepare, err = f.readCommand(e)
	case "start":
		p.start, err = f.readCommand(e)
	case "env":
		p.env, err = f.readTemplates(e, asTyped, variableName, f.readVariable)
	case "files":
		p.files, err = f.readTemplates(e, strings.ToLower, fileName, f.readFile)
	default:
		err = f.source.ErrorAt(e.Line, "unknown key %q; the keys here are %s", e.Typed, keys)
	}
	return err
}

func (f *File) readLabel(e yamlfile.Entry) (string, error) {
	text := strings.TrimSpace(e.Value.Value)
	if err := cluster.CheckLabel(text); err != nil {
		return "", f.source.ErrorAt(e.Line, "the %s %w", e.Key, err)
	}
	return text, nil
}

func (f *File) readBool(e yamlfile.Entry, into *bool) error {
	typed, err := input.OneOf(e.Value.Value, []string{"true", "yes", "false", "no"})
	if err != nil {
		return f.source.ErrorAt(e.Line, "%s must be true or false", e.Key)
	}
	*into = typed == "true" || typed == "yes"
	return nil
}

func (f *File) readNodes(e yamlfile.Entry) error {
	f.ids = nil
	if count, err := strconv.Atoi(strings.TrimSpace(e.Value.Value)); err == nil {
		for id := range int32(min(max(count, 0), mostNodes+1)) {
			f.ids = append(f.ids, id+1)
		}
	}
	if e.Value.Kind == yaml.SequenceNode {
		for _, item := range e.Value.Content {
			id, err := strconv.ParseUint(yamlfile.Resolve(item).Value, 10, 30)
			if err != nil || slices.Contains(f.ids, int32(id)) {
				return f.source.ErrorAt(item.Line, "each id under nodes must be a whole number, from 0, and be there once")
			}
			f.ids = append(f.ids, int32(id))
		}
	}
	if len(f.ids) < 1 || len(f.ids) > mostNodes {
		return f.source.ErrorAt(e.Line, "nodes must be the number of brokers, from 1 to %d, or a list of their ids, such as [0, 1, 2]", mostNodes)
	}
	return nil
}

func (f *File) readPorts(e yamlfile.Entry) error {
	if e.Value.Kind != yaml.SequenceNode || len(e.Value.Content) > mostPorts {
		return f.source.ErrorAt(e.Line, "%s must be a list of up to %d names, such as [controller]", e.Key, mostPorts)
	}
	for _, item := range e.Value.Content {
		name := strings.ToLower(yamlfile.Resolve(item).Value)
		switch {
		case !word.MatchString(name):
			return f.source.ErrorAt(item.Line, "%s takes names, such as [controller]; the lab chooses the numbers, and gives them as {port.controller}", e.Key)
		case slices.Contains(f.ports, name):
			return f.source.ErrorAt(item.Line, "there is already a port %s; name it once, under either ports or peer_ports", name)
		case e.Key == "peer_ports":
			f.peerPorts = append(f.peerPorts, name)
		}
		f.ports = append(f.ports, name)
	}
	return nil
}

func (f *File) readTimer(e yamlfile.Entry) error {
	if !slices.Contains(cluster.TimerNames, e.Key) {
		return f.source.ErrorAt(e.Line, "the lab does not use the timer %q; it uses %s", e.Typed, strings.Join(cluster.TimerNames, ", "))
	}
	typed := strings.ToLower(strings.ReplaceAll(e.Value.Value, " ", ""))
	if _, err := strconv.Atoi(typed); err == nil {
		typed += "ms"
	}
	length, err := time.ParseDuration(typed)
	if err != nil || length < 0 {
		return f.source.ErrorAt(e.Line, "%s must be whole milliseconds, such as 3000, or a time with its unit, such as 3s", e.Key)
	}
	f.timers[e.Key] = fmt.Sprint(length.Milliseconds())
	return nil
}

func (f *File) readCommand(e yamlfile.Entry) ([]template, error) {
	if e.Value.Kind != yaml.SequenceNode || len(e.Value.Content) == 0 {
		return nil, f.source.ErrorAt(e.Line, "%s must be a list of arguments, such as %s; no shell splits it", e.Key, commandExample)
	}
	var args []template
	for _, item := range e.Value.Content {
		arg, err := f.readText(yamlfile.Entry{Typed: "an argument of " + e.Key, Line: item.Line, Value: yamlfile.Resolve(item)})
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// readTemplates reads a mapping of names to text. It never shows a bad name, which may be TOKEN=abc.
func (f *File) readTemplates(parent yamlfile.Entry, spell func(string) string, name *regexp.Regexp, read func(yamlfile.Entry) (template, error)) (map[string]template, error) {
	templates := map[string]template{}
	return templates, f.source.EachSpelled(parent.Value, spell, func(e yamlfile.Entry) (err error) {
		if !name.MatchString(e.Typed) {
			return f.source.ErrorAt(e.Line, "a name under %s must be one plain word, with a colon and a space after it", parent.Key)
		}
		if parent.Key == "files" {
			e.Key = e.Typed // A program may look for it by name.
		}
		templates[e.Key], err = read(e)
		return err
	})
}

func (f *File) readText(e yamlfile.Entry) (template, error) {
	if e.Value.Kind != yaml.ScalarNode {
		return template{}, f.source.ErrorAt(e.Line, `%s is not text; put quotes around it if it has braces or a colon, as in "{port}"`, e.Typed)
	}
	if e.Value.Style == yaml.LiteralStyle {
		return template{text: e.Value.Value, line: e.Value.Line + 1, lines: true}, nil
	}
	return template{text: e.Value.Value, line: e.Value.Line}, nil
}

func (f *File) readVariable(e yamlfile.Entry) (template, error) {
	value, err := f.readText(e)
	value.variable = e.Typed
	return value, err
}

// readFile takes a file's text, or {from: PATH}.
func (f *File) readFile(e yamlfile.Entry) (template, error) {
	if e.Value.Kind != yaml.MappingNode || len(e.Value.Content) != 2 || !strings.EqualFold(e.Value.Content[0].Value, "from") {
		if found, err := os.Stat(f.inFolder(e.Value.Value)); err == nil && !found.IsDir() {
			return template{}, f.source.ErrorAt(e.Line, "the text of %s is only a file's name; to use that file, write {from: %s}", e.Typed, e.Value.Value)
		}
		return f.readText(e)
	}
	path := f.inFolder(yamlfile.Resolve(e.Value.Content[1]).Value)
	text, err := input.ReadFile(path, largestTemplate)
	if err != nil {
		return template{}, f.source.ErrorAt(e.Line, "cannot read %s: %w; a path starts from the cluster file's folder", path, err)
	}
	return template{text: string(text), from: path}, nil
}

func (f *File) inFolder(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}
