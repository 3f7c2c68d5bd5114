package process

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

// StartGroup runs a command in a family of its own, so that each signal reaches
// all that it starts, such as the server behind a wrapper script. The child has
// exited once all of them have. Scratch is removed only if the lab dies first.
func StartGroup(cmd *exec.Cmd, scratch string) (*Child, error) {
	family, err := NewFamily(scratch)
	if err != nil {
		return nil, err
	}
	g := &group{family: family, id: family.anchor.Process.Pid}
	child, err := family.start(cmd, g)
	if err != nil {
		g.end()
	}
	return child, err
}

// KillStrays kills those of a group's command and its descendants that have left the group, and names them.
func (c *Child) KillStrays() (names []string) {
	if c.Exited() {
		return nil
	}
	children := map[int32][]int32{}
	pids, _ := ps.Pids()
	for _, pid := range pids {
		if parent, err := (&ps.Process{Pid: pid}).Ppid(); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	for waiting := []int32{int32(c.PID())}; len(waiting) > 0; waiting = append(waiting[1:], children[waiting[0]]...) {
		p := &ps.Process{Pid: waiting[0]}
		if id, err := syscall.Getpgid(int(p.Pid)); err == nil && id != c.group.id {
			name, _ := p.Name()
			names = append(names, name)
			_ = syscall.Kill(int(p.Pid), syscall.SIGKILL)
		}
	}
	return names
}

type group struct {
	family      *Family
	id          int
	terminating atomic.Bool

	mu sync.Mutex
	// ended means that the id may be a stranger's by now.
	ended bool
}

func (g *group) signal(signal syscall.Signal) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if signal == syscall.SIGTERM {
		g.terminating.Store(true)
	}
	if !g.ended {
		// macOS answers EPERM for a group of zombies.
		if err := syscall.Kill(-g.id, signal); !errors.Is(err, syscall.ESRCH) && !errors.Is(err, syscall.EPERM) {
			return err
		}
	}
	return os.ErrProcessDone
}

// members leaves out the anchor, and orphans that have ended and that nobody reaps.
func (g *group) members() []*ps.Process {
	var found []*ps.Process
	pids, _ := ps.Pids() // Without a list, signals still arrive; they are only not waited for.
	for _, pid := range pids {
		if id, err := syscall.Getpgid(int(pid)); err != nil || id != g.id || int(pid) == g.id {
			continue
		}
		p := &ps.Process{Pid: pid}
		status, err := p.Status()
		// A zombie keeps its ports until its last thread has ended.
		if threads, _ := p.NumThreads(); err == nil && (!slices.Contains(status, ps.Zombie) || threads > 1) {
			found = append(found, p)
		}
	}
	return found
}

// end follows the exit of the command itself.
func (g *group) end() {
	// SIGTERM ends a wrapper at once, while its server takes time to shut down.
	if !g.terminating.Load() {
		_ = g.signal(syscall.SIGKILL)
	}
	for len(g.members()) > 0 {
		time.Sleep(10 * time.Millisecond) // Only a parent can wait for a process.
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = true
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // The anchor may be paused.
	_ = g.family.guard.Process.Kill()        // So that scratch stays.
	_ = g.family.Close()                     // Its error is that kill.
}
