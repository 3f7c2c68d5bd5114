package report

import (
	"bytes"
	"cmp"
	_ "embed" // For the template.
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/google/renameio/v2"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/chart"
	"kafkalab/harness/internal/report/markup"
)

const (
	trendKind = "trend"
	// mostTrendRuns is nearly three years of nights.
	mostTrendRuns = 1000
)

//go:embed trend.html
var trendSource string

var trendTemplate = markup.Template(chart.Figure + trendSource)

// trend gathers runs one at a time, and keeps only what it draws.
type trend struct {
	Runs []*trendRun
	// Unlike says that some run differs from the one before in what decides speed.
	Unlike   bool
	Sections []*trendSection
}

type trendRun struct {
	// Run has no results.
	runfolder.Run
	Number      int
	Outcome     check.Outcome
	Tally, Date string
	// Changed is what differs from the run before.
	Changed []string
	medians []median
}

// median is one metric of one cell in one run.
type median struct {
	line
	check.Metric
	passed bool
	params map[string]string
}

// line names a series. The lines of one experiment, metric and unit share a chart.
// Until nameLines has run, cell is only the client.
type line struct{ experiment, metric, unit, cell string }

type trendSection struct {
	Name   string
	Charts []chart.Chart
}

// WriteTrend draws each metric over the runs in some folders, oldest first, into one HTML file.
func WriteTrend(path string, dirs []string) error {
	if len(dirs) > mostTrendRuns {
		return fmt.Errorf("a trend takes at most %d runs, and these are %d; name fewer", mostTrendRuns, len(dirs))
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	var t trend
	for _, dir := range dirs {
		folder, err := runfolder.Open(dir)
		if err != nil {
			return err
		}
		t.add(folder.Run)
	}
	t.arrange()
	t.nameLines()
	t.draw()

	var content bytes.Buffer
	html := markup.Page{Kind: trendKind, Title: "kafkalab: metrics from run to run", Body: trendTemplate, Data: t, Scripts: chart.Scripts()}
	if err := html.Write(&content); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, content.Bytes(), 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return fmt.Errorf("cannot write %s: %w; give --out a file in a folder that you can write to", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func checkReplaceable(path string) error {
	refusal := fmt.Errorf("%s exists and is not a trend report, so it is left alone; give --out another file", path)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; give --out another file", err)
	case !info.Mode().IsRegular():
		return refusal
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w; give --out another file", err)
	}
	defer file.Close()
	signature := markup.Signature(trendKind)
	if start, _ := io.ReadAll(io.LimitReader(file, int64(len(signature)))); string(start) != signature {
		return refusal
	}
	return nil
}

func (t *trend) add(run runfolder.Run) {
	r := &trendRun{Run: run, Outcome: run.Outcome(), Tally: run.Tally(), Date: started(&run)}
	for _, e := range experimentsOf(run.Results) {
		for _, c := range e.Cells {
			passed := !slices.ContainsFunc(c.Results, needsAttention)
			for _, s := range c.Spreads() {
				r.medians = append(r.medians, median{line{e.Name, s.Name, s.Median.Unit, c.Client}, s.Median, passed, c.Results[0].Params})
			}
		}
	}
	r.Results, r.Retried = nil, nil
	t.Runs = append(t.Runs, r)
}

// arrange orders the runs, drops any that was named twice, and finds what changed between them.
func (t *trend) arrange() {
	order := func(a, b *trendRun) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) }
	slices.SortFunc(t.Runs, order)
	t.Runs = slices.CompactFunc(t.Runs, func(a, b *trendRun) bool { return order(a, b) == 0 })
	for i, run := range t.Runs {
		run.Number = i + 1
		if i > 0 {
			run.Changed = changes(&t.Runs[i-1].Run, &run.Run)
			t.Unlike = t.Unlike || len(run.Changed) > 0
		}
	}
}

// nameLines adds to each cell's name the parameters that vary, within a run or between runs, so that each set of them has its own line.
func (t *trend) nameLines() {
	sets, shared := map[string][]map[string]string{}, map[string]map[string]string{}
	for _, run := range t.Runs {
		for _, m := range run.medians {
			sets[m.experiment] = append(sets[m.experiment], m.params)
		}
	}
	for name := range sets {
		shared[name] = sharedParams(sets[name])
	}
	for _, run := range t.Runs {
		for i, m := range run.medians {
			run.medians[i].cell = cellName(m.cell, spellParams(m.params, shared[m.experiment]))
		}
	}
}

func changes(before, now *runfolder.Run) []string {
	var changed []string
	for _, aspect := range []struct {
		name        string
		before, now any
	}{
		{"target", before.Target.Description(), now.Target.Description()},
		{"settings", before.Target.Settings, now.Target.Settings},
		{"runtime", before.Target.Runtime, now.Target.Runtime},
		{"machine", before.Machine.String(), now.Machine.String()},
		{"versions", withoutLab(before.Versions), withoutLab(now.Versions)},
	} {
		if !reflect.DeepEqual(aspect.before, aspect.now) {
			changed = append(changed, aspect.name)
		}
	}
	return changed
}

// withoutLab leaves out the lab's own version, which changes with every commit.
func withoutLab(versions map[string]string) map[string]string {
	versions = maps.Clone(versions)
	delete(versions, "kafkalab")
	return versions
}
