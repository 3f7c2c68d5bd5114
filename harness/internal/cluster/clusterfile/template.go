package clusterfile

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/internal/cluster/local"
)

// template is text with placeholders.
type template struct {
	text string
	// line is where the text starts, and lines says whether it goes on, line for line, from there.
	line  int
	lines bool
	// from is the file that has the text, if that is not the cluster file.
	from string
	// variable is the name in env that has this value, no part of which may be shown.
	variable string
}

// braces matches a shell's ${NAME}, a literal {{name}}, and a placeholder.
var braces = regexp.MustCompile(`\$\{\w+\}|\{\{[A-Za-z][\w.-]*\}\}|\{[A-Za-z][\w.-]*\}`)

const placeholders = "{id}, {dir}, {port}, {advertised}, {port.NAME}, {advertised.NAME}, {cluster_id}, {file.NAME}, {list.NAME} and {node.ID.…}"

// filesDir lies beside local.DataDir and not within it: a broker may insist that its data folder starts empty.
const filesDir = "files"

// clientPort is the name of the listener that {port} stands for. No named port can have it.
const clientPort = ""

// scope gives the placeholders their values for one node.
type scope struct {
	file      *File
	clusterID string
	node      *local.Node
	all       []*local.Node
	// inList keeps a list from containing itself.
	inList bool
	// used, unless nil, is told each placeholder that stands for something of this node's own.
	used map[string]bool
}

func (s scope) fill(t template) (string, error) {
	var filled strings.Builder
	end := 0
	for _, at := range braces.FindAllStringIndex(t.text, -1) {
		found := t.text[at[0]:at[1]]
		var value string
		var err error
		switch inner := found[1 : len(found)-1]; {
		case strings.HasPrefix(found, "$"):
			value = found
		case strings.HasPrefix(found, "{{"):
			value = inner
		default:
			value, err = s.value(strings.ToLower(inner))
		}
		if err != nil && t.variable != "" {
			return "", s.file.source.ErrorAt(t.line, "the value of %s has a word in braces that is not a placeholder of this file; correct it, or double the braces. The placeholders are %s", t.variable, placeholders)
		}
		if err != nil {
			return "", s.file.errorIn(t, at[0], fmt.Errorf("%s: %w", found, err))
		}
		filled.WriteString(t.text[end:at[0]] + value)
		end = at[1]
	}
	return filled.String() + t.text[end:], nil
}

func (f *File) errorIn(t template, offset int, err error) error {
	below := strings.Count(t.text[:offset], "\n")
	switch {
	case t.from != "":
		return fmt.Errorf("%s, line %d: %w", t.from, below+1, err)
	case t.lines:
		return f.source.ErrorAt(t.line+below, "%w", err)
	default:
		return f.source.ErrorAt(t.line, "%w", err)
	}
}

func (s scope) value(placeholder string) (string, error) {
	if s.used != nil {
		s.used[placeholder] = true
	}
	kind, name, _ := strings.Cut(placeholder, ".")
	switch {
	case placeholder == "id":
		return fmt.Sprint(s.node.ID), nil
	case placeholder == "dir":
		return filepath.Join(s.node.Dir, local.DataDir), nil
	case placeholder == "cluster_id":
		return s.clusterID, nil
	case kind == "port" || kind == "advertised":
		ports, known := s.node.Ports[name]
		if !known {
			return "", fmt.Errorf("there is no port of that name; add it, as in ports: [%s]", name)
		}
		if kind == "port" {
			return strconv.Itoa(ports.Bound), nil
		}
		return strconv.Itoa(ports.Advertised), nil
	case kind == "file":
		files := s.file.programOf(s.node.Node).files
		for file := range files {
			if strings.EqualFold(file, name) {
				return filepath.Join(s.node.Dir, filesDir, file), nil
			}
		}
		return "", notAmong("files", files)
	case kind == "list":
		return s.list(name)
	case kind == "node":
		return s.ofNode(name)
	}
	return "", fmt.Errorf("unknown placeholder; the known ones are %s. For the text itself, double the braces", placeholders)
}

func notAmong(key string, known map[string]template) error {
	return fmt.Errorf("%s has no such entry; add it, or use one that it has: %s", key, cmp.Or(strings.Join(slices.Sorted(maps.Keys(known)), ", "), "none"))
}

// list fills a template for each broker.
func (s scope) list(name string) (string, error) {
	item, known := s.file.lists[name]
	if !known {
		return "", notAmong("lists", s.file.lists)
	}
	if s.inList {
		return "", fmt.Errorf("a list cannot contain a list; write %s out", name)
	}
	var items []string
	for _, n := range s.all {
		if !n.Broker {
			continue
		}
		text, err := scope{file: s.file, clusterID: s.clusterID, node: n, all: s.all, inList: true}.fill(item)
		if err != nil {
			return "", err
		}
		items = append(items, text)
	}
	return strings.Join(items, ","), nil
}

// ofNode reads a placeholder such as "2.port" for another node.
func (s scope) ofNode(rest string) (string, error) {
	id, placeholder, _ := strings.Cut(rest, ".")
	var ids []int32
	for _, n := range s.all {
		if fmt.Sprint(n.ID) == id {
			s.node, s.used = n, nil
			return s.value(placeholder)
		}
		ids = append(ids, n.ID)
	}
	return "", fmt.Errorf("there is no such node; write it as in {node.%d.port}, with one of the ids %v", ids[0], ids)
}

// filled is a program, for one node.
type filled struct {
	// prepare has no Args if the program has no such command.
	prepare, start local.Command
	env, files     map[string]string
}

func (s scope) fillProgram() (filled, error) {
	var failed error
	fill := func(t template) string {
		text, err := s.fill(t)
		failed = cmp.Or(failed, err)
		return text
	}
	fillEach := func(templates map[string]template) map[string]string {
		texts := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(templates)) {
			texts[name] = fill(templates[name])
		}
		return texts
	}
	p := s.file.programOf(s.node.Node)
	env := fillEach(p.env)
	command := func(args []template) local.Command {
		c := local.Command{Dir: s.file.dir}
		for _, arg := range args {
			c.Args = append(c.Args, fill(arg))
		}
		for name, value := range env {
			c.Env = append(c.Env, name+"="+value)
		}
		return c
	}
	result := filled{prepare: command(p.prepare), start: command(p.start), env: env, files: fillEach(p.files)}
	return result, failed
}
