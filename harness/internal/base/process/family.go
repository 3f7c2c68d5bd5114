// Package process starts children that cannot outlive the lab.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// The guard waits for the end of its standard input, which comes when the lab
// closes the family or dies in any way, even by SIGKILL. It then kills the process
// group $1 and, on Linux, each process with the mark $3 in its environment, and removes
// the folder $2. The second rm catches a file that a dying child made during the first.
const guardScript = `read -r _; kill -s KILL -- "-$1"
[ -z "$3" ] || for marked in $(grep -lszxF -- "$3" /proc/[0-9]*/environ); do marked=${marked#/proc/}; kill -s KILL "${marked%/environ}"; done
[ -z "$2" ] || rm -rf -- "$2" || rm -rf -- "$2"`

// Family is a process group, with a guard outside it that kills the group when
// the lab is gone. Linux's parent-death signal would do less, and macOS has none.
// The group is not the terminal's, so Ctrl-C reaches the lab alone.
type Family struct {
	// anchor keeps the group's id alive while there are no children.
	anchor, guard *exec.Cmd
	lifeline      *os.File
}

// NewFamily starts a family. Its guard also removes scratch, unless that is empty.
func NewFamily(scratch string) (*Family, error) { return newFamily(scratch, "") }

func newFamily(scratch, mark string) (*Family, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	shell := func(args ...string) (*exec.Cmd, error) {
		cmd := exec.Command("/bin/sh", append([]string{"-c"}, args...)...)
		cmd.Stdin, cmd.Env = watched, []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd, cmd.Start()
	}
	f := &Family{lifeline: lifeline}
	if f.anchor, err = shell("read -r _", "kafkalab-anchor"); err == nil {
		f.guard, err = shell(guardScript, "kafkalab-guard", strconv.Itoa(f.anchor.Process.Pid), scratch, mark)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the guard process: %w", err), lifeline.Close())
	}
	return f, nil
}

// Start runs a command in the family.
func (f *Family) Start(cmd *exec.Cmd) (*Child, error) { return f.start(cmd, nil) }

func (f *Family) start(cmd *exec.Cmd, own *group) (*Child, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: f.anchor.Process.Pid}
	return start(cmd, own)
}

// StartBeside runs a command in this process's own group, for a process that is itself a guarded child.
func StartBeside(cmd *exec.Cmd) (*Child, error) { return start(cmd, nil) }

func start(cmd *exec.Cmd, own *group) (*Child, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if own != nil {
		own.adopt(cmd.Process.Pid)
	}
	c := &Child{cmd: cmd, exited: make(chan struct{}), group: own}
	go func() {
		c.err = cmd.Wait()
		if own != nil {
			own.end()
		}
		close(c.exited)
	}()
	return c, nil
}

// Close kills whatever still runs in the family, and removes its scratch folder.
func (f *Family) Close() error {
	err := errors.Join(f.lifeline.Close(), f.guard.Wait())
	// Reaped last, so that its id could not pass to a stranger before the
	// guard's kill. Its status is that kill, or read's failure.
	_ = f.anchor.Wait()
	return err
}
