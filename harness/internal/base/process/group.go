package process

import (
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

// markVariable is in the environment of all that a group's command starts. Its value is the group's own.
const markVariable = "KAFKALAB_PROCESSES"

// StartGroup runs a command so that each signal reaches all that it starts: the server behind a wrapper script, and
// also one that has left the process group, as under timeout or setsid. The child has exited once all of them
// have. Scratch is removed only if the lab dies first.
func StartGroup(cmd *exec.Cmd, scratch string) (*Child, error) {
	mark := markVariable + "=" + rand.Text()
	family, err := newFamily(scratch, mark)
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Environ(), mark)
	g := &group{family: family, id: family.anchor.Process.Pid, mark: mark, known: map[int32]int64{}}
	child, err := family.start(cmd, g)
	if err != nil {
		g.end()
	}
	return child, err
}

type group struct {
	family      *Family
	id          int
	mark        string
	terminating atomic.Bool

	mu sync.Mutex
	// ended means that the id may be a stranger's by now.
	ended bool
	// known has when each member was made, which tells it from a later process with its id.
	known map[int32]int64
}

func (g *group) signal(signal syscall.Signal) error {
	// First, because a process whose parent has died may be impossible to find.
	members := g.members()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return os.ErrProcessDone
	}
	if signal == syscall.SIGTERM || signal == syscall.SIGKILL {
		g.terminating.Store(signal == syscall.SIGTERM)
	}
	_ = syscall.Kill(-g.id, signal) // Each caller waits for the effect.
	for _, p := range members {
		if id, err := syscall.Getpgid(int(p.Pid)); err == nil && id != g.id {
			_ = syscall.Kill(int(p.Pid), signal)
		}
	}
	return nil
}

// adopt makes the command a member, whatever it does to its process group and its environment.
func (g *group) adopt(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.known[int32(pid)], _ = (&ps.Process{Pid: int32(pid)}).CreateTime()
}

// members are the processes in the group, those with its mark, and the descendants of any of them. It
// leaves out the anchor, and orphans that have ended and that nobody reaps.
func (g *group) members() (found []*ps.Process) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var waiting []*ps.Process
	children := map[int32][]*ps.Process{}
	pids, _ := ps.Pids() // Without a list, signals still reach the group; they are only not waited for.
	for _, pid := range pids {
		p := &ps.Process{Pid: pid}
		if g.owns(p) {
			waiting = append(waiting, p)
		} else if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	for len(waiting) > 0 {
		p := waiting[0]
		waiting = append(waiting[1:], children[p.Pid]...)
		g.known[p.Pid], _ = p.CreateTime()
		status, err := p.Status()
		// A zombie keeps its ports until its last thread has ended.
		if threads, _ := p.NumThreads(); err == nil && int(p.Pid) != g.id && (!slices.Contains(status, ps.Zombie) || threads > 1) {
			found = append(found, p)
		}
	}
	return found
}

func (g *group) owns(p *ps.Process) bool {
	if id, err := syscall.Getpgid(int(p.Pid)); err == nil && id == g.id && !g.ended {
		return true
	}
	if made, known := g.known[p.Pid]; known {
		now, err := p.CreateTime()
		return err == nil && now == made
	}
	environment, _ := p.Environ() // Only Linux tells.
	return slices.Contains(environment, g.mark)
}

// end follows the exit of the command itself.
func (g *group) end() {
	// SIGTERM ends a wrapper at once, while its server takes time to shut down. What SIGKILL cannot end is another user's.
	for killed := time.Now(); len(g.members()) > 0 && time.Since(killed) < signalPatience; {
		if g.terminating.Load() {
			killed = time.Now()
		} else {
			_ = g.signal(syscall.SIGKILL)
		}
		time.Sleep(10 * time.Millisecond) // Only a parent can wait for a process.
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = true
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // The anchor may be paused.
	_ = g.family.guard.Process.Kill()        // So that scratch stays.
	_ = g.family.Close()                     // Its error is that kill.
}
