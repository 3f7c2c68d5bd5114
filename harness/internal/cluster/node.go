package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// GCLog is the file in its working folder where a node that is measured notes its collector's pauses.
const GCLog = "gc.log"

// Node is one Kafka process.
type Node struct {
	ID         int32 `json:"id"`
	Broker     bool  `json:"broker"`
	Controller bool  `json:"controller"`
	// Address is where clients reach a broker.
	Address string `json:"address,omitempty"`
	State   State  `json:"state,omitempty"`
	PID     int    `json:"pid,omitempty"`
	// Version is the Kafka that it runs, if the lab knows.
	Version string `json:"version,omitempty"`
	// Exits is how often it has been Exited. That state may be over before anyone looks.
	Exits int `json:"exits,omitempty"`
}

// Name is a node's name in the history.
func Name(id int32) string { return fmt.Sprint("broker-", id) }

// Roles is the node's process.roles.
func (n Node) Roles() string {
	var roles []string
	if n.Broker {
		roles = append(roles, "broker")
	}
	if n.Controller {
		roles = append(roles, "controller")
	}
	return strings.Join(roles, ",")
}

// Rack is a bundled broker's broker.rack: each has one to itself.
func (n Node) Rack() string { return fmt.Sprint("rack-", n.ID) }

// State is what a node's process is doing.
type State string

// The states.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Paused   State = "paused"
	Isolated State = "isolated"
	// Crashed means stopped, though nobody asked.
	Crashed State = "crashed"
	// Exited is the same after a fault of which a broker may die.
	Exited      State = "exited"
	DiskFull    State = "disk-full"
	ClockSkewed State = "clock-skewed"
)

// Action is something done to a node.
type Action string

// The actions, as the fault command and the history spell them.
const (
	Kill    Action = "kill"
	Stop    Action = "stop"
	Start   Action = "start"
	Pause   Action = "pause"
	Resume  Action = "resume"
	Isolate Action = "isolate"
	// Heal undoes whatever was done, and does nothing to a running node.
	Heal Action = "heal"
)

// Actions lists those that Do takes.
var Actions = []Action{Kill, Stop, Start, Pause, Resume, Isolate, Heal}

var anyState = []State{Running, Stopped, Paused, Isolated, Crashed, Exited, DiskFull, ClockSkewed}

var transitions = map[Action]struct {
	from []State
	to   State
}{
	Kill:    {[]State{Running, Paused, Isolated, DiskFull, ClockSkewed}, Stopped},
	Stop:    {[]State{Running, Paused, ClockSkewed}, Stopped},
	Start:   {[]State{Stopped, Crashed, Exited}, Running},
	Pause:   {[]State{Running}, Paused},
	Resume:  {[]State{Paused}, Running},
	Isolate: {[]State{Running}, Isolated},
	Heal:    {anyState, Running},

	PowerCut:   {anyState, Stopped},
	WipeDisk:   {anyState, Stopped},
	CorruptLog: {anyState, Stopped},
	FillDisk:   {[]State{Running}, DiskFull},
	SkewClock:  {[]State{Running}, ClockSkewed},
}

// Kills says whether the action ends its node's process with no controlled shutdown.
func (a Action) Kills() bool { return transitions[a].to == Stopped && a != Stop }

// Lasts says whether the action leaves its node in a state that another must end.
func (a Action) Lasts() bool { return transitions[a].to != "" && !a.Restores() }

// Restores says whether the action puts a node back to work.
func (a Action) Restores() bool { return transitions[a].to == Running }

// ErrMissed is part of Do's error for an action that was carried out, and had no effect.
var ErrMissed = errors.New("the fault struck nothing")

// After is the node's state after an action. It fails if the action would do
// nothing, because a fault that misses must not pass for one that hit.
func (n Node) After(action Action) (State, error) {
	transition := transitions[action]
	switch {
	case slices.Contains(transition.from, n.State):
		return transition.to, nil
	case n.State == Exited:
		return "", fmt.Errorf("%w: cannot %s node %d, which has exited by itself", ErrMissed, action, n.ID)
	default:
		return "", fmt.Errorf("cannot %s node %d: it is %s", action, n.ID, n.State)
	}
}

// NoSuchNode is the error for an id that none of the nodes has.
func NoSuchNode(id int32, nodes []Node) error {
	var ids []int32
	for _, n := range nodes {
		ids = append(ids, n.ID)
	}
	return fmt.Errorf("there is no node %d; the nodes are %v", id, ids)
}

// What Kafka and most other servers say of a port that they cannot have, if it is one that Ports gives.
var bindFailure = regexp.MustCompile(`(127\.0\.0\.1:2\d{4})\b.*[Aa]ddress (already )?in use`)

// CrashError reports a node that died unplanned, with the end of its log.
func CrashError(id int32, status string, log []byte) error {
	if found := bindFailure.FindSubmatch(log); found != nil {
		return fmt.Errorf("another program took %s, the port of node %d (%w)", found[1], id, syscall.EADDRINUSE)
	}
	return fmt.Errorf("node %d died unplanned (%s). The end of its log:%s", id, status, EndOfLog(log))
}

// EndOfLog is a log's last lines, each indented and after a line break.
func EndOfLog(log []byte) string {
	if len(bytes.TrimSpace(log)) == 0 {
		return " it is empty."
	}
	const shownLines, longestLine = 20, 300
	lines := slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	// Stack frames and a dying broker's orderly shutdown would bury the cause.
	serious := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return strings.Contains(line, "] INFO ") || strings.HasPrefix(line, "\t")
	})
	if slices.ContainsFunc(serious, func(line string) bool { return strings.Contains(line, "Exception") }) {
		lines = serious
	}
	var end strings.Builder
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		fmt.Fprintf(&end, "\n    %.*s", longestLine, line)
	}
	return end.String()
}
