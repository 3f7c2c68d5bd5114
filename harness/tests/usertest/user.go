// Package usertest is for tests only: it runs the program as a user does, and has a cluster double to aim it at.
package usertest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// NeedsKafka leaves a test that boots real brokers out of -short.
func NeedsKafka(t testing.TB) {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
}

// User has a working folder and a KAFKALAB_HOME of their own, and shares only the cached jars.
type User struct {
	T         testing.TB
	Dir, Home string
	// Env is added to the environment of each command.
	Env []string
}

// New makes a user whose folders have spaces and accents in their names.
func New(t testing.TB) *User {
	u := &User{T: t, Dir: filepath.Join(t.TempDir(), "mes expériences"), Home: filepath.Join(t.TempDir(), "café home")}
	require.NoError(t, os.Mkdir(u.Dir, 0o700))
	require.NoError(t, os.Mkdir(u.Home, 0o700))
	shared := os.Getenv("KAFKALAB_HOME")
	if shared == "" {
		cache, err := os.UserCacheDir()
		require.NoError(t, err)
		shared = filepath.Join(cache, "kafkalab")
	}
	for _, name := range []string{"kafka", "archives", "clients"} {
		require.NoError(t, os.MkdirAll(filepath.Join(shared, name), 0o700))
		require.NoError(t, os.Symlink(filepath.Join(shared, name), filepath.Join(u.Home, name)))
	}
	return u
}

// In is the same user in a subtest.
func (u *User) In(t testing.TB) *User {
	same := *u
	same.T = t
	return &same
}

// Path is where a file of the working folder is.
func (u *User) Path(name string) string { return filepath.Join(u.Dir, name) }

// Write makes an executable file, and its folders.
func (u *User) Write(name, content string) {
	require.NoError(u.T, os.MkdirAll(filepath.Dir(u.Path(name)), 0o700))
	require.NoError(u.T, os.WriteFile(u.Path(name), []byte(content), 0o700))
}

// Read requires a file.
func (u *User) Read(name string) string {
	content, err := os.ReadFile(u.Path(name))
	require.NoError(u.T, err)
	return string(content)
}

// Output can be read while the program writes it.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Invocation is one start of a program.
type Invocation struct {
	T              testing.TB
	Cmd            *exec.Cmd
	Stdout, Stderr Output
}

// Start starts kafkalab.
func (u *User) Start(args ...string) *Invocation { return u.Prepare(args...).Start() }

// Prepare is for a test that changes the command before it starts.
func (u *User) Prepare(args ...string) *Invocation {
	return u.Command(Program(u.T), args...)
}

// Command is Prepare for any program.
func (u *User) Command(program string, args ...string) *Invocation {
	i := &Invocation{T: u.T, Cmd: exec.Command(program, args...)}
	i.Cmd.Dir, i.Cmd.Stdout, i.Cmd.Stderr = u.Dir, &i.Stdout, &i.Stderr
	i.Cmd.Env = append(append(os.Environ(), "KAFKALAB_HOME="+u.Home), u.Env...)
	return i
}

// Start starts the program, which is killed when the test ends.
func (i *Invocation) Start() *Invocation {
	require.NoError(i.T, i.Cmd.Start())
	i.T.Cleanup(func() { _ = i.Cmd.Process.Kill() })
	return i
}

// Exits waits for the program, and requires an exit status.
func (i *Invocation) Exits(status int) *Invocation {
	i.T.Helper()
	_ = i.Cmd.Wait()
	require.Equal(i.T, status, i.Cmd.ProcessState.ExitCode(), "%v\n%s\n%s", i.Cmd.Args[1:], &i.Stdout, &i.Stderr)
	return i
}

// Run runs the program to its end, and requires an exit status.
func (u *User) Run(status int, args ...string) *Invocation {
	u.T.Helper()
	return u.Start(args...).Exits(status)
}

// Eventually waits for a named condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, 3*time.Minute, 20*time.Millisecond, what)
}
