package app

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"kafkalab/harness/internal/base/process"
)

// life is one run of a command, with all the processes that it starts.
type life struct {
	child *process.Child
	// silent closes once the last of their output has been read.
	silent chan struct{}
	// outlived is then set if a process that the lab could not find or end still held the output.
	outlived bool
}

// begin starts a command. Its standard error, and its standard output unless that is set, go to follow.
func begin(cmd *exec.Cmd, follow func(io.Reader)) (*life, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	if cmd.Stderr = input; cmd.Stdout == nil {
		cmd.Stdout = input
	}
	child, err := process.StartGroup(cmd, "")
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	l := &life{child: child, silent: make(chan struct{})}
	go func() {
		defer close(l.silent)
		defer output.Close()
		follow(output)
		_, err := output.Read(make([]byte, 1))
		l.outlived = errors.Is(err, os.ErrDeadlineExceeded) && isHeld(output)
	}()
	go func() {
		_ = child.Wait(context.Background()) // Status tells how it ended.
		// A process that left the group could hold the pipe for ever.
		_ = output.SetReadDeadline(time.Now().Add(time.Second)) // Fails only if it is read to its end.
	}()
	return l, nil
}

// isHeld tells a pipe that somebody can still write to from one whose reader was only slow.
func isHeld(output *os.File) bool {
	_ = output.SetReadDeadline(time.Now().Add(time.Second)) // The pipe is open.
	_, err := io.Copy(io.Discard, output)
	return err != nil
}

// stop asks with SIGTERM, and kills what is left after a grace. It is false if that ran out.
func (l *life) stop(ctx context.Context, grace time.Duration) (inTime bool) {
	defer l.kill()
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	return l.child.Terminate(ctx) == nil
}

// kill returns once the processes are gone, and their last output has been read.
func (l *life) kill() {
	l.child.Kill()
	<-l.silent
}
