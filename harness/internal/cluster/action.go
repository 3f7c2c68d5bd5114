package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"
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

// StopTimeout bounds a Stop. Without a controller quorum, a controlled shutdown would wait five minutes for approval.
const StopTimeout = time.Minute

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
