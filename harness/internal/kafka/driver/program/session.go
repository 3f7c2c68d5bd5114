package program

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

const (
	// helloWithin allows for a JVM's start on a busy machine.
	helloWithin = 30 * time.Second
	// longestLine is above a poll of 500 records of 1 MB, in base64.
	longestLine = 768 << 20
)

// session is one run of a driver's program. It is safe for concurrent use.
type session struct {
	title string
	hello Hello
	child *process.Child
	stdin io.Closer
	log   tail
	// lines go to the program. A goroutine writes them, so that a program that does not read blocks no caller for good.
	lines chan []byte
	// ended closes once the program is gone, and every request has had an answer.
	ended chan struct{}
	// dismissed means that the lab is ending the program.
	dismissed atomic.Bool
	// silent, unless nil, says which answer the lab gave up on, and killed the program for.
	silent atomic.Pointer[string]

	mu      sync.Mutex
	lastID  int64
	clients int
	waiting map[int64]waiter
	// lastOpened is the connection of the newest client. Its OnRetry and OnBreak hear for the whole program.
	lastOpened driver.Connection
	secrets    []secret.Text
	// gone is the answer to every request, once the program has ended.
	gone *failure
}

// startSession returns once the program has said hello.
func startSession(p Program, start func(*exec.Cmd) (*process.Child, error)) (*session, error) {
	s := &session{title: "the driver " + p.Title, lines: make(chan []byte, 256), ended: make(chan struct{}), waiting: map[int64]waiter{}}
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), p.Env...), stdoutEnd, &s.log, time.Second
	stdin, err := cmd.StdinPipe()
	if err == nil {
		s.child, err = start(cmd)
	}
	stdoutEnd.Close()
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("%s cannot be started: %w", s.title, err)
	}
	s.stdin = stdin
	greeted := make(chan struct{})
	go s.write(stdin)
	go s.read(stdout, greeted)
	select {
	case <-greeted:
		return s, nil
	case <-s.ended:
		return nil, errors.New(s.gone.Text)
	case <-time.After(helloWithin):
		s.kill()
		return nil, fmt.Errorf("%s did not say hello within %v; it must print that line first, and flush it (see docs/reference/drivers.md)", s.title, helloWithin)
	}
}

func (s *session) write(stdin io.Writer) {
	buffered := bufio.NewWriterSize(stdin, 64<<10)
	for {
		select {
		case line := <-s.lines:
			// A failure means that the program is gone, which read reports.
			_, _ = buffered.Write(line)
			if len(s.lines) == 0 {
				_ = buffered.Flush()
			}
		case <-s.ended:
			return
		}
	}
}

func (s *session) read(stdout io.ReadCloser, greeted chan<- struct{}) {
	defer stdout.Close()
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	var flaw string
	for flaw == "" && lines.Scan() {
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case len(line) == 0:
		case s.hello.Name != "":
			flaw = s.dispatch(line)
		default:
			if flaw = s.greet(line); flaw == "" {
				close(greeted)
			}
		}
	}
	switch {
	case flaw != "":
		s.end(fmt.Sprintf("%s broke the protocol with %s (see docs/reference/drivers.md): %.200q", s.title, flaw, s.scrub(lines.Text())))
	case lines.Err() != nil:
		s.end(fmt.Sprintf("%s broke the protocol with a line of over %d MiB", s.title, longestLine>>20))
	default:
		s.end("")
	}
}

const notAMessage = "a line that is no JSON message, while logs belong on standard error"

// A name becomes a folder's.
var nameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9@._+-]{0,59}$`)

func (s *session) greet(line []byte) (flaw string) {
	var hello Hello
	switch {
	case json.Unmarshal(line, &hello) != nil:
		return notAMessage
	case hello.Protocol != Version:
		return fmt.Sprintf("a first line that is no hello of version %d, the one that this lab speaks", Version)
	case !nameForm.MatchString(hello.Name):
		return "a name that is not a lower-case letter or a digit, and then up to 59 more of those or of . - _ + @"
	}
	s.hello = hello
	return ""
}

// end follows the end of the program's output, or a breach of the protocol.
func (s *session) end(breach string) {
	// A program that has closed its output is about to exit, and its status says most.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if breach != "" {
		cancel()
	}
	_ = s.child.Wait(ctx)
	if silent := s.silent.Load(); silent != nil {
		breach = *silent
	}
	why := cmp.Or(breach, fmt.Sprintf("%s crashed (%s)", s.title, s.child.Status()))
	if said := s.log.last(s.scrub); said != "" {
		why += "; its standard error ends: " + said
	}
	if s.dismissed.Load() {
		why = "the client's process was killed"
	}
	s.mu.Lock()
	open, onBreak := s.waiting, s.lastOpened.OnBreak
	s.waiting, s.gone = nil, &failure{Text: why}
	s.mu.Unlock()
	// First, so that the crash is the cause that the attempt ends with.
	if onBreak != nil && !s.dismissed.Load() {
		onBreak(errors.New(why))
	}
	for _, id := range slices.Sorted(maps.Keys(open)) {
		open[id].hear(answer{Error: s.gone})
	}
	close(s.ended)
}

func (s *session) kill() {
	s.dismissed.Store(true)
	s.child.Kill()
	<-s.ended
}

// hide keeps secrets out of what the program says, also where it repeats a request.
func (s *session) hide(secrets ...secret.Text) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range secrets {
		quoted, _ := json.Marshal(text)
		s.secrets = append(s.secrets, secret.Text(quoted[1:len(quoted)-1]), text)
	}
}

func (s *session) scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return secret.Scrub(text, s.secrets...)
}
