package app

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const queryTimeout = 5 * time.Minute

// Query runs the command that prints the ids, and visits each line that is not blank.
func (p Program) Query(ctx context.Context, s Setting, visit func(line []byte)) error {
	printed, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer printed.Close()
	cmd := p.Prepare(p.App.Query, s)
	cmd.Stdout = stdout
	var complaints tail
	l, err := p.begin(cmd, complaints.add)
	if err = errors.Join(err, stdout.Close()); err != nil {
		return fmt.Errorf("the output command cannot start: %w", err)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, fmt.Errorf("it did not end within %v", queryTimeout))
	defer cancel()
	// A process that left the group could hold the pipe for ever.
	defer context.AfterFunc(ctx, func() { _ = printed.SetReadDeadline(time.Now()) })()
	failed := make(chan error)
	go func() { failed <- l.child.Wait(ctx) }()
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			visit(line)
		}
	}
	_, _ = io.Copy(io.Discard, printed) // After a line that is too long, so that the command can end.
	err = errors.Join(lines.Err(), <-failed)
	<-l.outputRead
	if err != nil {
		return fmt.Errorf("the output command failed (%w), and %s", err, complaints.ending())
	}
	return nil
}

// Run runs another of the user's commands to its end, and gives its exit status and the last lines that it printed.
func (p Program) Run(ctx context.Context, cmd *exec.Cmd, atMost time.Duration) (status int, printed string, _ error) {
	var output tail
	l, err := p.begin(cmd, output.add)
	if err != nil {
		return 0, "", fmt.Errorf("it cannot start: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, atMost)
	defer cancel()
	_ = l.child.Wait(ctx) // The process's state tells how it ended.
	late := ctx.Err()
	l.kill()
	if late != nil {
		return 0, "", fmt.Errorf("it did not end within %v, and %s", atMost, output.ending())
	}
	return cmd.ProcessState.ExitCode(), output.text(), nil
}
