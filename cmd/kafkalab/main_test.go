package main

// These tests use the program as a user does. Those that call needsKafka boot
// real brokers, and are left out by -short.

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// asProgram makes the test binary be kafkalab, which saves linking a second one.
const asProgram = "KAFKALAB_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if habit := os.Getenv(asApp); habit != "" {
		beApp(habit)
	}
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func needsKafka(t testing.TB) {
	if testing.Short() {
		t.Skip("boots Kafka")
	}
}

// user has a working folder and a KAFKALAB_HOME of their own, and shares only the cached jars.
type user struct {
	t         testing.TB
	dir, home string
	env       []string
}

func newUser(t testing.TB) *user {
	u := &user{t: t, dir: filepath.Join(t.TempDir(), "mes expériences"), home: filepath.Join(t.TempDir(), "café home")}
	require.NoError(t, os.Mkdir(u.dir, 0o700))
	require.NoError(t, os.Mkdir(u.home, 0o700))
	shared := os.Getenv("KAFKALAB_HOME")
	if shared == "" {
		cache, err := os.UserCacheDir()
		require.NoError(t, err)
		shared = filepath.Join(cache, "kafkalab")
	}
	for _, name := range []string{"kafka", "archives"} {
		require.NoError(t, os.MkdirAll(filepath.Join(shared, name), 0o700))
		require.NoError(t, os.Symlink(filepath.Join(shared, name), filepath.Join(u.home, name)))
	}
	return u
}

// in is the same user in a subtest.
func (u *user) in(t testing.TB) *user {
	same := *u
	same.t = t
	return &same
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) write(name, content string) {
	require.NoError(u.t, os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	require.NoError(u.t, os.WriteFile(u.path(name), []byte(content), 0o700))
}

func (u *user) read(name string) string {
	content, err := os.ReadFile(u.path(name))
	require.NoError(u.t, err)
	return string(content)
}

// output can be read while the program writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type invocation struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
}

func (u *user) start(args ...string) *invocation { return u.prepare(args...).start() }

func (u *user) prepare(args ...string) *invocation {
	self, err := os.Executable()
	require.NoError(u.t, err)
	i := &invocation{t: u.t, cmd: exec.Command(self, args...)}
	i.cmd.Dir, i.cmd.Stdout, i.cmd.Stderr = u.dir, &i.stdout, &i.stderr
	i.cmd.Env = append(append(os.Environ(), asProgram+"=1", "KAFKALAB_HOME="+u.home), u.env...)
	return i
}

func (i *invocation) start() *invocation {
	require.NoError(i.t, i.cmd.Start())
	i.t.Cleanup(func() { _ = i.cmd.Process.Kill() })
	return i
}

// exits waits for the program, and requires an exit status.
func (i *invocation) exits(status int) *invocation {
	i.t.Helper()
	_ = i.cmd.Wait()
	require.Equal(i.t, status, i.cmd.ProcessState.ExitCode(), "%v\n%s\n%s", i.cmd.Args[1:], &i.stdout, &i.stderr)
	return i
}

// run runs the program to its end, and requires an exit status.
func (u *user) run(status int, args ...string) *invocation {
	u.t.Helper()
	return u.start(args...).exits(status)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, 3*time.Minute, 20*time.Millisecond, what)
}

// storedRun is run.json as a user's script sees it.
type storedRun struct {
	Format  int
	ID      string
	State   string
	Seconds float64
	Seed    int64
	Boots   []float64 `json:"boot_seconds"`
	Target  struct {
		Backend, Version, Timers string
		Settings                 map[string]string
	}
	Results []storedResult
}

type storedResult struct {
	Experiment, Client, Outcome, Reason, History string
	Repetition                                   int
	Facts                                        map[string]any
	Counts                                       map[string]int
	Metrics                                      map[string]struct{ Value float64 }
}

func (u *user) stored(folder string) storedRun {
	var run storedRun
	require.NoError(u.t, json.Unmarshal([]byte(u.read(filepath.Join(folder, "run.json"))), &run))
	return run
}
