package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"kafkalab/harness/internal/base/await"
)

const signalPatience = 10 * time.Second

// Child is a running process. Each signal returns once it has taken effect.
type Child struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error
	// group is nil unless signals also go to all that the process starts.
	group *group
}

// PID is the process's id.
func (c *Child) PID() int { return c.cmd.Process.Pid }

// Processes is the child and, if it is a group, all that it has started.
func (c *Child) Processes() []*ps.Process {
	if c.group != nil {
		return c.group.members()
	}
	return []*ps.Process{{Pid: int32(c.PID())}}
}

// Exited says whether the process has ended.
func (c *Child) Exited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Wait returns how the process ended. If the context ends first, it kills it.
func (c *Child) Wait(ctx context.Context) error {
	select {
	case <-c.exited:
		return c.err
	case <-ctx.Done():
		c.Kill()
		return context.Cause(ctx)
	}
}

// Status describes how a process that has exited did so.
func (c *Child) Status() string { return c.cmd.ProcessState.String() }

// Kill sends SIGKILL.
func (c *Child) Kill() {
	_ = c.signal(syscall.SIGKILL) // Fails only if it has already ended.
	<-c.exited
}

// Terminate sends SIGTERM and waits for the exit.
func (c *Child) Terminate(ctx context.Context) error {
	// A paused process would hold the signal for ever.
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT} {
		if err := c.signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
	}
	select {
	case <-c.exited:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Pause sends SIGSTOP.
func (c *Child) Pause(ctx context.Context) error { return c.setPaused(ctx, syscall.SIGSTOP, true) }

// Resume sends SIGCONT.
func (c *Child) Resume(ctx context.Context) error { return c.setPaused(ctx, syscall.SIGCONT, false) }

func (c *Child) signal(signal syscall.Signal) error {
	if c.group != nil {
		return c.group.signal(signal)
	}
	return c.cmd.Process.Signal(signal)
}

func (c *Child) setPaused(ctx context.Context, signal syscall.Signal, paused bool) error {
	if err := c.signal(signal); err != nil {
		return err
	}
	return await.Until(ctx, signalPatience, func(ctx context.Context) error {
		if c.Exited() {
			return os.ErrProcessDone
		}
		processes := c.Processes()
		for _, p := range processes {
			status, err := p.StatusWithContext(ctx)
			if err != nil {
				return err
			}
			// A shell in vfork is blocked, and not stopped, for as long as its child is stopped.
			inFork := paused && len(processes) > 1 && slices.Contains(status, ps.Blocked)
			if slices.Contains(status, ps.Stop) != paused && !inFork {
				// It may have been found only now: one that is in exec shows no environment, and so no mark.
				_ = p.SendSignalWithContext(ctx, signal)
				return fmt.Errorf("process %d is still in state %v", p.Pid, status)
			}
		}
		return nil
	})
}
