package runfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// baselineName is the folder that the nightly gate compares with.
	baselineName = "baseline"
	// A lock may not show from another machine, so an unfinished run must also have been still for this long.
	abandonedAfter = time.Hour
)

var runID = regexp.MustCompile(`^\d{8}-\d{6}-\w{4}$`)

// Retention says which runs stay: the Newest, and every one that started after Since.
type Retention struct {
	Newest int
	Since  time.Time
}

// Found is a run folder among others.
type Found struct {
	Dir     string
	Started time.Time
	Bytes   int64
	// Spared is why a run stays though it is old.
	Spared string

	unfinished bool
}

// Expired lists the runs under root that are not retained, the oldest first, and
// counts the others. It looks into root's folders, and into theirs, where
// `make lab` puts a pair of runs. It follows no symbolic link.
func Expired(root string, retention Retention) (expired []Found, retained int, _ error) {
	if _, err := os.Lstat(filepath.Join(root, runFile)); err == nil {
		return nil, 0, fmt.Errorf("%s is itself a run; name the folder that holds the runs, such as results", root)
	}
	if target, err := os.Readlink(filepath.Clean(root)); err == nil {
		return nil, 0, fmt.Errorf("%s is a symbolic link to %s, and prune follows none; name that folder itself", root, target)
	}
	runs, err := runsIn(root, 2)
	if err != nil {
		return nil, 0, fmt.Errorf("%w; name the folder that holds the runs, such as results", err)
	}
	baselines := baselinesUnder(root)
	runs = slices.DeleteFunc(runs, func(run Found) bool {
		own, err := os.Stat(filepath.Join(run.Dir, runFile))
		return err == nil && slices.ContainsFunc(baselines, func(baseline os.FileInfo) bool { return os.SameFile(own, baseline) })
	})
	slices.SortStableFunc(runs, func(a, b Found) int { return a.Started.Compare(b.Started) })
	for _, run := range runs[:max(0, len(runs)-retention.Newest)] {
		if !run.Started.After(retention.Since) {
			run.inspect()
			expired = append(expired, run)
		}
	}
	return expired, len(runs) - len(expired), nil
}

// baselinesUnder has the run.json of each baseline, at any depth. A baseline, or its run.json, may be a link to one of the runs.
func baselinesUnder(root string) (found []os.FileInfo) {
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // What cannot be read is no baseline.
		parts := strings.Split(strings.ToLower(strings.TrimPrefix(path, filepath.Clean(root))), string(filepath.Separator))
		if slices.Contains(parts, baselineName) {
			for _, file := range []string{path, filepath.Join(path, runFile)} {
				if info, err := os.Stat(file); err == nil {
					found = append(found, info)
				}
			}
		}
		return nil
	})
	return found
}

func runsIn(dir string, depth int) (runs []Found, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() || strings.EqualFold(entry.Name(), baselineName) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if run, isRun := recognise(path); isRun {
			runs = append(runs, run)
		} else if depth > 1 {
			deeper, _ := runsIn(path, depth-1) // What cannot be read is not known to be a run.
			runs = append(runs, deeper...)
		}
	}
	return runs, err
}

// recognise takes only a folder that a lab ran in. A baseline, under any name,
// is a copy of run.json with no logs beside it.
func recognise(dir string) (Found, bool) {
	for name, kind := range map[string]fs.FileMode{runFile: 0, logsDir: fs.ModeDir} {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || info.Mode().Type() != kind {
			return Found{}, false
		}
	}
	f, err := Open(dir)
	if err != nil || !runID.MatchString(f.ID) || f.Started.IsZero() {
		return Found{}, false
	}
	return Found{Dir: dir, Started: f.Started, unfinished: !slices.Contains([]State{Finished, Interrupted, Broken}, f.State)}, true
}

// inspect measures the folder, and looks for a reason to spare it.
func (f *Found) inspect() {
	var changed time.Time
	err := filepath.WalkDir(f.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == runFile && filepath.Dir(path) != f.Dir {
			return errors.New("it holds another run")
		}
		info, err := entry.Info()
		if err == nil && !info.IsDir() {
			f.Bytes += info.Size()
		}
		if err == nil && info.ModTime().After(changed) {
			changed = info.ModTime()
		}
		return err
	})
	lock := lockOf(f.Dir)
	defer lock.Close()
	// An error means a file system without locks, where the stillness has to do.
	switch free, noLocks := lock.TryLock(); {
	case !free && noLocks == nil:
		f.Spared = "it is in progress"
	case err != nil:
		f.Spared = err.Error()
	case f.unfinished && time.Since(changed) < abandonedAfter:
		f.Spared = "it is unfinished, and was written to in the last hour"
	}
}

// Remove deletes the folder. What marks it as a run goes last, so that a removal that is cut short can be repeated.
func (f *Found) Remove() error {
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		if entry.Name() != runFile && entry.Name() != logsDir {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.Dir, entry.Name())))
		}
	}
	if err == nil {
		err = os.RemoveAll(f.Dir)
	}
	return Unwritable(err)
}
