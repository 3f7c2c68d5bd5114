package clusterfile

import (
	"errors"
	"io/fs"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
)

// check is for what no one key can tell.
func (f *File) check() error {
	three := len(f.ids) == len(cluster.Combined.Nodes())
	switch {
	case f.broker.start == nil:
		return f.source.ErrorAt(0, "there is no start command; add one, such as start: %s", commandExample)
	case f.controller != nil && f.controller.start == nil:
		return f.source.ErrorAt(f.lines["controller"], "the controller has no start command; add one, indented below this line")
	case f.topology == cluster.Combined && (!three || f.controller != nil):
		return f.source.ErrorAt(f.lines["topology"], "combined means three nodes that are each broker and controller, and no other; correct that, or leave the topology out")
	case f.topology == cluster.Split && (!three || f.controller == nil):
		return f.source.ErrorAt(f.lines["topology"], "split means three brokers, and a controller under the key controller; correct that, or leave the topology out")
	}
	return f.checkTemplates()
}

// checkTemplates fills every template for nodes that have neither real folders nor real ports.
func (f *File) checkTemplates() error {
	var all []*local.Node
	for _, described := range f.nodes() {
		n := &local.Node{Node: described, Ports: map[string]local.Ports{}}
		for _, listener := range f.listeners(described) {
			n.Ports[listener.Name] = local.Ports{}
		}
		all = append(all, n)
	}
	for _, name := range slices.Sorted(maps.Keys(f.lists)) {
		if _, err := (scope{file: f, all: all}).list(name); err != nil {
			return err
		}
	}
	for _, n := range all {
		s := scope{file: f, node: n, all: all, used: map[string]bool{}}
		if _, err := s.fillProgram(); err != nil {
			return err
		}
		p := f.programOf(n.Node)
		if n.Broker && !s.used["port"] {
			return f.source.ErrorAt(p.start[0].line, "the broker is never told its port; put {port} in start, env or files, as in %s", commandExample)
		}
		if n.Broker && f.peerPorts != nil && !s.used["advertised"] {
			return f.source.ErrorAt(f.lines["peer_ports"], "with peer_ports, the proxy may be in front of the broker; have it advertise {advertised}, and listen on {port}")
		}
		f.ignoresDir = f.ignoresDir || n.Broker && !s.used["dir"]
		// Prepare may be what builds the broker.
		first := p.start[0]
		if p.prepare != nil {
			first = p.prepare[0]
		}
		if err := f.findProgram(first); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) findProgram(program template) error {
	path := program.text
	if strings.Contains(path, "/") {
		path = f.inFolder(path)
	}
	_, err := exec.LookPath(path)
	switch {
	case err == nil || braces.MatchString(program.text) && !strings.Contains(program.text, " "):
		return nil
	case errors.Is(err, fs.ErrPermission):
		return f.source.ErrorAt(program.line, "%s is not executable; run chmod +x on it", path)
	case strings.Contains(program.text, " "):
		return f.source.ErrorAt(program.line, "the program was not found, and has a space in it; put a comma after the program, and after each argument")
	default:
		return f.source.ErrorAt(program.line, "there is no program %q; name one on the PATH, or give its path from the file's folder, as in ./broker", path)
	}
}
