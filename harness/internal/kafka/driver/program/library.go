package program

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/kafka/driver"
)

// Program is how to start a driver. It is plain data, so that it can cross to a worker.
type Program struct {
	// Title names it in messages.
	Title     string
	Args, Env []string
	// Hello is what it said when the lab first started it. The lab may have made its name unique.
	Hello Hello
	// BufferBytes, unless zero, is the memory from which a producer reserves a whole batch.size for each batch, however empty.
	BufferBytes int
}

// fitBatch lowers a batch.size until each partition can have a few batches at once. Otherwise
// a send waits for another partition's batch to be acknowledged, and the client seems many times slower than it is.
func (p Program) fitBatch(bytes, partitions int) int {
	const batchesEach, javasDefault = 4, 16384
	if p.BufferBytes == 0 || partitions == 0 {
		return bytes
	}
	return min(bytes, max(p.BufferBytes/(batchesEach*partitions), javasDefault))
}

// Library starts the program once for each client, unless it is Shared.
type Library struct {
	Program
	shared *session
}

// Greet starts a program once, to learn what it is.
func Greet(p Program) (*Library, error) {
	l := &Library{Program: p}
	s, release, err := l.session()
	if err != nil {
		return nil, err
	}
	defer release()
	l.Hello = s.hello
	return l, nil
}

// Shared starts the one program for all of a worker's clients, in the worker's own process group.
func Shared(p Program) (*Library, error) {
	s, err := startSession(p, process.StartBeside)
	return &Library{Program: p, shared: s}, err
}

func (l *Library) session() (s *session, release func(), err error) {
	if l.shared != nil {
		return l.shared, func() {}, nil
	}
	s, err = startSession(l.Program, func(cmd *exec.Cmd) (*process.Child, error) { return process.StartGroup(cmd, "") })
	return s, func() { s.kill() }, err
}

// Name is the library's name.
func (l *Library) Name() string { return l.Hello.Name }

// Traits is what the driver declared.
func (l *Library) Traits() []client.Trait { return l.Hello.Traits }

// Version is the library's.
func (l *Library) Version() (string, error) { return l.Hello.Version, nil }

// Resolve asks the driver what it makes of some settings.
func (l *Library) Resolve(role driver.Role, settings driver.Settings) (driver.Resolved, error) {
	s, release, err := l.session()
	if err != nil {
		return driver.Resolved{}, err
	}
	defer release()
	ctx, cancel := context.WithTimeout(context.Background(), helloWithin)
	defer cancel()
	a := s.call(ctx, request{Op: "resolve", Role: role, Settings: settings.With(nil)})
	return a.Resolved, a.Error.err()
}

// Exercise runs work with clients of one start of the program, which then gets the end of its input, and must exit.
func (l *Library) Exercise(ctx context.Context, work func(driver.Library) error) error {
	s, release, err := l.session()
	if err != nil {
		return err
	}
	defer release()
	defer context.AfterFunc(ctx, release)()
	if err := work(&Library{Program: l.Program, shared: s}); err != nil {
		return err
	}
	s.dismissed.Store(true)
	_ = s.stdin.Close() // Fails only if the program is already gone.
	select {
	case <-s.ended:
		return context.Cause(ctx)
	case <-time.After(helloWithin):
		return fmt.Errorf("%s still runs %v after the end of its input", s.title, helloWithin)
	}
}
