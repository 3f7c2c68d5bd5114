package external

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/cluster"
)

// Faults is a faults file: the user's own commands for each action.
type Faults struct {
	file *yamlfile.File
	// dir is where the commands run.
	dir          string
	timeout      time.Duration
	topology     cluster.Topology
	topologyLine int
	// shared serve each node that has no command of its own.
	shared commands
	nodes  map[int32]nodeEntry
}

type commands map[cluster.Action]command

type nodeEntry struct {
	line     int
	name     string
	commands commands
}

// commandActions are those that a file can have commands for.
var commandActions = []cluster.Action{cluster.Kill, cluster.Stop, cluster.Start, cluster.Pause, cluster.Resume}

// undoneBy is what a file must also have, so that the lab can put a node back.
var undoneBy = map[cluster.Action]cluster.Action{cluster.Kill: cluster.Start, cluster.Stop: cluster.Start, cluster.Pause: cluster.Resume}

const idPlaceholder, namePlaceholder = "{id}", "{name}"

// placeholder leaves alone the ${VARIABLE} of a shell that the user names.
var placeholder = regexp.MustCompile(`(?:^|[^$])(\{+\w+\}+)`)

// commandFor fills in a node's command. Its args are nil if there is none.
func (f *Faults) commandFor(action cluster.Action, id int32) command {
	found, own := f.nodes[id].commands[action]
	if !own {
		found = f.shared[action]
	}
	fill := strings.NewReplacer(idPlaceholder, fmt.Sprint(id), namePlaceholder, cmp.Or(f.nodes[id].name, namePlaceholder))
	filled := command{line: found.line}
	for _, arg := range found.args {
		filled.args = append(filled.args, fill.Replace(arg))
	}
	if len(filled.args) > 0 && strings.Contains(filled.args[0], "/") && !filepath.IsAbs(filled.args[0]) {
		filled.args[0] = filepath.Join(f.dir, filled.args[0])
	}
	return filled
}

// actionsFor checks the file against the cluster before anything is done to it.
// An experiment may pick any broker, so an action needs a command for each.
func (f *Faults) actionsFor(brokers []cluster.Node) ([]cluster.Action, error) {
	for _, id := range slices.Sorted(maps.Keys(f.nodes)) {
		if !slices.ContainsFunc(brokers, func(n cluster.Node) bool { return n.ID == id }) {
			return nil, f.file.ErrorAt(f.nodes[id].line, "%w. If it is down, start it first", cluster.NoSuchNode(id, brokers))
		}
	}
	var actions []cluster.Action
	for _, action := range commandActions {
		line := f.firstLine(action)
		if line == 0 {
			continue
		}
		for _, broker := range brokers {
			filled := f.commandFor(action, broker.ID)
			if filled.args == nil {
				return nil, f.file.ErrorAt(line, "node %d has no %s command; give each broker one, or all of them one with %s", broker.ID, action, idPlaceholder)
			}
			if err := filled.check(); err != nil {
				return nil, f.file.ErrorAt(filled.line, "cannot %s node %d: %w", action, broker.ID, err)
			}
		}
		actions = append(actions, action)
	}
	return append(actions, cluster.Heal), nil
}

// firstLine is where the file first has a command for an action, or 0.
func (f *Faults) firstLine(action cluster.Action) int {
	first := f.shared[action].line
	for _, entry := range f.nodes {
		if own, has := entry.commands[action]; has && (first == 0 || own.line < first) {
			first = own.line
		}
	}
	return first
}
