package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"kafkalab/harness/internal/base/input"
)

// A result takes about 3 kB of run.json, so this is room for some 80,000.
const largestRunFile = 256 << 20

// Open reads a run folder, given the folder or its run.json.
func Open(dir string) (*Folder, error) {
	if filepath.Base(dir) == runFile {
		dir = filepath.Dir(dir)
	}
	f := &Folder{Dir: dir}
	path := f.Path(runFile)
	text, err := input.ReadFile(path, largestRunFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; name a folder that `kafkalab run` wrote, such as results/ID", path)
	case errors.As(err, new(input.TooLarge)):
		return nil, fmt.Errorf("cannot read %s: %w; split the run into smaller ones", path, err)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w; name a folder that `kafkalab run` wrote, such as results/ID", path, err)
	}
	if err := decode(text, &f.Run); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

// decode's errors read on from the file's name.
func decode(text []byte, run *Run) error {
	// The version is read alone first: a newer format may have changed any other field.
	var header struct{ Format int }
	err := json.Unmarshal(text, &header)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return fmt.Errorf("is cut short or is not JSON (%w); copy the run folder again", err)
	}
	if header.Format > Format {
		return fmt.Errorf("has format %d, and this kafkalab reads up to format %d; use a newer kafkalab", header.Format, Format)
	}
	if err != nil || header.Format < 1 {
		return errors.New(`was not written by kafkalab: it has no "format" number`)
	}
	if err := json.Unmarshal(text, run); err != nil {
		return fmt.Errorf("was not written by kafkalab: %w", err)
	}
	if run.Results == nil {
		return errors.New(`was not written by kafkalab: it has no "results"`)
	}
	// A script that writes or trims run.json need not keep the state.
	if run.State == "" && len(run.Results) >= run.Planned {
		run.State = Finished
	}
	for i, r := range slices.Concat(run.Results, run.Retried) {
		switch {
		case r.Experiment == "" || !slices.Contains(Outcomes, r.Outcome):
			return fmt.Errorf("is damaged: result %d has experiment %q and outcome %q", i+1, r.Experiment, r.Outcome)
		case r.History != "" && !filepath.IsLocal(r.History):
			return fmt.Errorf("is damaged: the history of %s, %q, lies outside the run folder", r.Title(), r.History)
		}
	}
	return nil
}
