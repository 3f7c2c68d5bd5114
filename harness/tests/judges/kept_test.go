package judges

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/lab"
	"kafkalab/harness/latency"
)

var (
	keep   = flag.String("keep", "", "take the histories from this run folder, given from the repository's root")
	update = flag.Bool("update", false, "write verdict.txt anew where a judge's revision has changed")
)

const (
	historyFile = "history.jsonl.zst"
	verdictFile = "verdict.txt"
)

// attempt is evidence in memory.
type attempt struct {
	events     []history.Event
	histograms map[string]*latency.Histogram
}

func (a attempt) judge(e *lab.Experiment) check.Verdict {
	return e.Verdict(check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, event := range a.events {
			if !yield(event, nil) {
				return
			}
		}
	}, a.histograms))
}

// keptFor loads an experiment's history, which must pass, and give the verdict that is kept with it.
func keptFor(t *testing.T, e *lab.Experiment) attempt {
	dir := filepath.Join("testdata", e.Name)
	renewed := *keep != "" && renew(t, e, dir)
	kept := load(t, dir)
	v := kept.judge(e)
	require.Equal(t, check.Pass, v.Outcome, "the kept history must pass: %s", v.Reason)
	if renewed || *update {
		requireRevised(t, e, dir, v)
		require.NoError(t, os.WriteFile(filepath.Join(dir, verdictFile), []byte(spell(e, v)), 0o666))
	}
	requireRevised(t, e, dir, v)
	stored, _ := os.ReadFile(filepath.Join(dir, verdictFile))
	require.Equal(t, string(stored), spell(e, v), "the revision has changed: run this test with -update")
	return kept
}

// requireRevised fails if a judge says anything new under its old revision.
func requireRevised(t *testing.T, e *lab.Experiment, dir string, v check.Verdict) {
	stored, _ := os.ReadFile(filepath.Join(dir, verdictFile))
	if strings.HasPrefix(string(stored), fmt.Sprintln("revision", e.Revision)) {
		require.Equal(t, string(stored), spell(e, v), "the judge of %s has changed: raise its Revision, and run this test with -update", e.Name)
	}
}

// spell is all that verify compares within a revision.
func spell(e *lab.Experiment, v check.Verdict) string {
	lines := []string{fmt.Sprint("revision ", e.Revision)}
	for _, c := range v.Checks {
		lines = append(lines, fmt.Sprint(c.Kind, " ", c))
	}
	return strings.Join(slices.Concat(lines, listed("fact", v.Facts), listed("count", v.Counts), listed("metric", v.Metrics)), "\n") + "\n"
}

func listed[V any](kind string, values map[string]V) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s %s: %v", kind, name, values[name]))
	}
	return lines
}

func load(t *testing.T, dir string) (a attempt) {
	packed, err := os.ReadFile(filepath.Join(dir, historyFile))
	require.NoError(t, err, "no history is kept: run the experiment, and then this test with -keep RUN")
	text, err := zstd.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	defer text.Close()
	for event, err := range historyfile.Decode(text) {
		require.NoError(t, err)
		a.events = append(a.events, event)
	}
	a.histograms, err = evidence.Histograms(dir)
	require.NoError(t, err)
	return a
}

var absolutePath = regexp.MustCompile(`([" =:])/[\w.-]+/[^\s"\\]*`)

// renew keeps the experiment's first pass in the run folder, if that has one.
func renew(t *testing.T, e *lab.Experiment, dir string) bool {
	from := *keep
	if !filepath.IsAbs(from) {
		from = filepath.Join(repository, from)
	}
	run, err := runfolder.Open(from)
	require.NoError(t, err)
	at := slices.IndexFunc(run.Results, func(r runfolder.Result) bool { return r.Experiment == e.Name && r.Outcome == check.Pass })
	if at < 0 {
		t.Logf("%s has no pass of %s", from, e.Name)
		return false
	}
	if _, err := os.Stat(filepath.Join(dir, historyFile)); err == nil {
		requireRevised(t, e, dir, load(t, dir).judge(e))
	}
	source := run.Path(run.Results[at].History)
	histograms, err := run.Histograms(run.Results[at])
	require.NoError(t, err)
	var text bytes.Buffer
	for _, event := range smallest(t, e, source, histograms) {
		require.NoError(t, json.NewEncoder(&text).Encode(event))
	}
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	require.NoError(t, err)

	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.MkdirAll(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, historyFile), packer.EncodeAll(absolutePath.ReplaceAll(text.Bytes(), []byte("${1}PATH")), nil), 0o666))
	for name := range histograms {
		log, err := os.ReadFile(filepath.Join(filepath.Dir(source), name+evidence.HistogramSuffix))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+evidence.HistogramSuffix), log, 0o666))
	}
	return true
}

// smallest has the coarsest times with which the history still passes: their digits are most of
// what does not compress. It has no stalls, which would excuse a spoiled duration.
func smallest(t *testing.T, e *lab.Experiment, path string, histograms map[string]*latency.Histogram) (events []history.Event) {
	var v check.Verdict
	for _, unit := range []time.Duration{time.Millisecond, time.Microsecond, time.Nanosecond} {
		events = nil
		for event, err := range historyfile.Read(path) {
			require.NoError(t, err)
			if event.T, event.Start = event.T.Truncate(unit), event.Start.Truncate(unit); event.Type != history.Stall {
				events = append(events, event)
			}
		}
		if v = (attempt{events, histograms}).judge(e); v.Outcome == check.Pass {
			break
		}
	}
	require.Equal(t, check.Pass, v.Outcome, "today's judge does not pass %s: %s", path, v.Reason)
	return events
}
