package external

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// command is a program and its arguments. Messages name it by its line, because
// an argument may be a token.
type command struct {
	line int
	args []string
}

func (c command) mentions(text string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, text) })
}

// check finds now what would otherwise show only with a broker already down.
func (c command) check() error {
	if c.mentions(namePlaceholder) {
		return fmt.Errorf("the command has %s, but the node has no name; give it one under nodes", namePlaceholder)
	}
	_, err := exec.LookPath(c.args[0])
	if err != nil && strings.Contains(c.args[0], " ") {
		return errors.New("the program was not found, and has a space in it; put a comma after the program, and after each argument")
	}
	return err
}

// run waits for the program alone, and leaves what it has put in the
// background: that may be the broker.
func (c command) run(ctx context.Context, dir string, timeout time.Duration) error {
	// A broker would keep a pipe open, and be hurt by its closing.
	output, err := os.CreateTemp("", "kafkalab-command-")
	if err != nil {
		return err
	}
	defer output.Close()
	if err := os.Remove(output.Name()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %v; raise the file's timeout if it needs longer", timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	// Without a terminal, ssh and sudo fail at once instead of asking for a password.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = cmd.Run(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if said := tail(output); said != "" {
		return fmt.Errorf("%w. Its output:\n    %s", err, strings.ReplaceAll(said, "\n", "\n    "))
	}
	return err
}

func tail(file *os.File) string {
	const shown = 2000
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-shown), shown))
	return strings.TrimSpace(string(text))
}
