package labtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/report"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
)

const flagsVariable = "KAFKALAB_FLAGS"

// current is nil unless Main was called.
var current *suite

// suite is what the tests of one binary share.
type suite struct {
	// mu lets one test run at a time: another's faults would spoil its verdict.
	mu      sync.Mutex
	options setup.Options
	clients []string
	// shared is nil until the first test.
	shared *shared
	// broken is why no test can run.
	broken error
}

func (u *suite) prepare(ctx context.Context) (err error) {
	u.options.Target.Log = func(line string) { fmt.Fprintln(os.Stderr, "labtest:", text.Plain(line)) }
	flags := pflag.NewFlagSet(flagsVariable, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	u.options.AddFlags(flags)
	flags.StringSliceVar(&u.clients, "client", []string{driver.Franz}, "")
	words, err := shellquote.Split(os.Getenv(flagsVariable))
	if err == nil {
		err = errors.Join(flags.Parse(words), u.options.Check())
	}
	if err == nil {
		u.clients, err = u.options.ChooseClients(ctx, u.clients, false)
	}
	if err == nil && flags.NArg() > 0 {
		err = errors.New("give only flags, each with its value")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flagsVariable, err)
	}
	backend, err := u.options.Target.Choose(ctx)
	if err == nil {
		u.shared, err = share(ctx, backend)
	}
	return err
}

// work is what one test runs.
type work struct {
	// plan is called once the suite has its flags and its target.
	plan func(*suite) ([]run.Job, error)
	// These may be nil. addFiles adds files to the new run folder, and summarise prints more after the verdicts.
	addFiles  func(*runfolder.Folder) error
	summarise func(io.Writer, *runfolder.Folder)
}

func (u *suite) run(t testing.TB, w work) check.Verdict {
	t.Helper()
	if u == nil {
		t.Fatal("labtest needs this in the test's package: func TestMain(m *testing.M) { labtest.Main(m) }")
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.shared == nil && u.broken == nil {
		u.broken = u.prepare(t.Context())
	}
	if u.broken != nil {
		t.Fatal(u.broken)
	}
	folder, err := u.perform(t, w)
	if folder == nil {
		t.Fatal(err)
	}
	return u.conclude(t, w, folder, err)
}

// perform gives each test a run folder of its own, inside the one that --out names.
func (u *suite) perform(t testing.TB, w work) (*runfolder.Folder, error) {
	jobs, err := w.plan(u)
	if err != nil {
		return nil, err
	}
	options := u.options
	options.Out, options.Parent, options.Parallel = "", options.Out, 1
	if options.Parent == "" {
		if options.Parent, err = home.Dir("results"); err != nil {
			return nil, err
		}
	}
	// Ctrl-C must not end the process before the run has undone its faults.
	ctx, restore := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer restore()
	folder, err := options.Start(ctx, setup.Plan{
		Jobs: jobs, Backend: u.shared, Target: u.shared.asShared(), Started: time.Now(),
		AddFiles: w.addFiles, Progress: func(*runfolder.Folder) run.Progress { return testLog{t} },
	})
	if folder == nil {
		return nil, err
	}
	defer folder.Close()
	if ctx.Err() != nil {
		u.broken = errors.New("interrupted")
	}
	return folder, errors.Join(err, u.broken, report.Write(folder))
}

// conclude keeps the run folder of a test that failed, or if --out asks for that.
func (u *suite) conclude(t testing.TB, w work, folder *runfolder.Folder, broke error) check.Verdict {
	t.Helper()
	var verdicts strings.Builder
	terminal.Verdicts(&verdicts, terminal.Style{}, &folder.Run)
	if w.summarise != nil {
		w.summarise(&verdicts, folder)
	}
	skipped := broke == nil && folder.Count(check.Skip) == folder.Planned
	passed := broke == nil && folder.Outcome() == check.Pass
	if (passed || skipped) && u.options.Out == "" {
		broke = os.RemoveAll(folder.Dir)
	} else {
		fmt.Fprintln(&verdicts, "Report:", folder.Path(report.HTMLFile))
	}
	switch {
	case broke != nil:
		t.Fatalf("%v\n%s", broke, &verdicts)
	case skipped:
		t.Skip(folder.Results[0].Reason)
	case !passed:
		t.Fatal(verdicts.String())
	}
	t.Log(verdicts.String())
	return folder.Results[len(folder.Results)-1].Verdict
}

func (u *suite) close() error {
	if u.shared == nil {
		return nil
	}
	return u.shared.close()
}

// testLog shows a run's progress under `go test -v`.
type testLog struct{ t testing.TB }

func (l testLog) Begin(string) (step func(string), done func()) { return l.Note, func() {} }

func (l testLog) Result(result runfolder.Result, retried bool) {
	if retried {
		l.Note("trying again, as it was inconclusive: " + result.Reason)
	}
}

func (testLog) Extend() {}

func (l testLog) Note(line string) { fmt.Fprintln(l.t.Output(), text.Plain(line)) }
