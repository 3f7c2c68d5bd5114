package app

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"kafkalab/harness/internal/base/process"
)

// life is one run of a command, with all the processes that it starts.
type life struct {
	family *process.Family
	child  *process.Child
	group  int
	// silent closes once no process holds the output any more. Behind a wrapper such
	// as `go run`, that is later than the child's exit.
	silent chan struct{}
	output *os.File

	mu    sync.Mutex
	ended bool
}

// begin starts a command. Its standard error, and its standard output unless that is set, go to follow.
func begin(cmd *exec.Cmd, follow func(io.Reader)) (_ *life, err error) {
	l := &life{silent: make(chan struct{})}
	var input *os.File
	if l.output, input, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer input.Close()
	if cmd.Stderr = input; cmd.Stdout == nil {
		cmd.Stdout = input
	}
	if l.family, err = process.NewFamily(""); err != nil {
		return nil, errors.Join(err, l.output.Close())
	}
	if l.child, err = l.family.Start(cmd); err != nil {
		return nil, errors.Join(err, l.output.Close(), l.family.Close())
	}
	l.group = cmd.SysProcAttr.Pgid
	go func() {
		defer close(l.silent)
		follow(l.output)
	}()
	return l, nil
}

// signal reaches the whole group. Once the family is closed, the group's id may be a stranger's.
func (l *life) signal(signal syscall.Signal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		_ = syscall.Kill(-l.group, signal) // Fails only if all of it has ended.
	}
}

// stop asks with SIGTERM, and kills what is left after a grace. It is false if that ran out.
func (l *life) stop(ctx context.Context, grace time.Duration) (inTime bool, err error) {
	l.signal(syscall.SIGTERM)
	l.signal(syscall.SIGCONT)
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	select {
	case <-l.silent:
	case <-ctx.Done():
	}
	_ = l.child.Wait(ctx) // Any status will do.
	return ctx.Err() == nil, l.kill()
}

// kill returns once the processes are gone, and their last output has been read.
func (l *life) kill() error {
	l.signal(syscall.SIGKILL)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return nil
	}
	l.ended = true
	l.child.Kill()
	// A process that left the group could hold the pipe for ever.
	const lastWords = time.Second
	err := errors.Join(l.family.Close(), l.output.SetReadDeadline(time.Now().Add(lastWords)))
	<-l.silent
	return errors.Join(err, l.output.Close())
}
