package runfolder

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/latency"
)

const (
	runFile = "run.json"
	logsDir = "logs"
	// The core suite's folder takes about a fifth of this.
	neededRoom = 100 << 20
)

// Folder is a run folder, and its run.json in memory.
type Folder struct {
	Dir string
	Run

	// These are set only by Create.
	lock    *flock.Flock
	reserve *os.File
}

// NewID names a run. Ids sort by time.
func NewID(now time.Time) string {
	return now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

// CheckUnused fails if Create would refuse a folder for what it holds.
func CheckUnused(dir string) error {
	files, err := os.ReadDir(dir)
	switch {
	case len(files) > 0:
		return taken(dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return unusable(err)
	}
	return nil
}

func taken(dir string) error {
	return fmt.Errorf("%s is not empty, and a run never overwrites anything; give --out a new or empty folder", dir)
}

func unusable(err error) error {
	return fmt.Errorf("cannot write the run folder: %w; give --out a folder that you can write to", err)
}

// Create makes a run folder, and writes run.json for the first time.
func Create(dir string, run Run) (*Folder, error) {
	if err := CheckUnused(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, unusable(err)
	}
	if err := home.RequireRoom(dir, neededRoom, "--out"); err != nil {
		return nil, err
	}
	// Of two labs that were given one folder, only one can make this.
	if err := os.Mkdir(filepath.Join(dir, logsDir), 0o777); errors.Is(err, fs.ErrExist) {
		return nil, taken(dir)
	} else if err != nil {
		return nil, unusable(err)
	}
	reserve, err := reserveRoom(dir, run.Planned)
	if err != nil {
		return nil, unusable(err)
	}
	run.Format, run.State, run.Results = Format, Running, []Result{}
	f := &Folder{Dir: dir, Run: run, lock: lockOf(dir), reserve: reserve}
	_, _ = f.lock.TryRLock() // A file system without locks must not stop the run.
	return f, f.Save()
}

// Save replaces run.json atomically.
func (f *Folder) Save() error {
	text, err := json.MarshalIndent(f.Run, "", " ")
	if err != nil {
		return err
	}
	return f.WriteFile(runFile, append(text, '\n'))
}

// WriteFile replaces a file of the folder atomically.
func (f *Folder) WriteFile(name string, content []byte) error {
	return Unwritable(renameio.WriteFile(f.Path(name), content, 0o666, renameio.WithTempDir(f.Dir)))
}

// Unwritable adds the remedy to the error of a write to a run folder, if the write was not allowed.
func Unwritable(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("the run folder is read-only (%w); make it writable, or work in another folder", err)
	}
	return err
}

// Path turns a path that run.json holds into one on this machine.
func (f *Folder) Path(relative string) string {
	return filepath.Join(f.Dir, filepath.FromSlash(relative))
}

// RetryMark is in the name of the folder of each attempt but the first.
const RetryMark = "-attempt-"

// Begin makes the folder for a result's evidence, and sets its History.
func (f *Folder) Begin(r *Result) (dir string, err error) {
	name := fmt.Sprintf("%s-%d", strings.NewReplacer(" ", "-", ":", "-").Replace(strings.TrimSpace(r.Client+" "+r.Variant)), r.Repetition)
	if r.Attempt > 1 {
		name += fmt.Sprint(RetryMark, r.Attempt)
	}
	r.History = filepath.ToSlash(evidence.HistoryPath(path.Join(r.Experiment, name)))
	return f.evidenceDir(*r), Unwritable(os.MkdirAll(f.evidenceDir(*r), 0o777))
}

func (f *Folder) evidenceDir(r Result) string { return filepath.Dir(f.Path(r.History)) }

// Evidence opens a result's history and histograms.
func (f *Folder) Evidence(r Result) (*check.Evidence, error) {
	return evidence.Open(f.evidenceDir(r))
}

// Histograms reads a result's histograms, by name.
func (f *Folder) Histograms(r Result) (map[string]*latency.Histogram, error) {
	return evidence.Histograms(f.evidenceDir(r))
}
