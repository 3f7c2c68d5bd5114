package app

import (
	"bufio"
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
	// outputRead closes once the last of their output has been read.
	outputRead chan struct{}
	// outlived is then set if a process that the lab could not find or end still held the output.
	outlived bool
}

// begin starts a command. Each line of its standard error, and of its standard output unless that is set, goes to visit without its secrets.
func (p Program) begin(cmd *exec.Cmd, visit func(line string)) (*life, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd.Stderr = input
	if cmd.Stdout == nil {
		cmd.Stdout = input
	}
	child, err := process.StartGroup(cmd, "")
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	l := &life{child: child, outputRead: make(chan struct{})}
	go func() {
		defer close(l.outputRead)
		defer output.Close()
		eachLine(output, func(line string) { visit(p.Scrub(line)) })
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

// longestLine is where a longer line is split.
const longestLine = 64 << 10

// eachLine reads until all who hold the pipe have closed it, or its deadline has passed.
func eachLine(output io.Reader, visit func(line string)) {
	lines := bufio.NewReaderSize(output, longestLine)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			visit(string(line))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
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
	<-l.outputRead
}
