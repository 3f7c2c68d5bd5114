package picture

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/historyfile"
)

// load reads a history into memory. What it cannot read, or hold, becomes a gap.
func (p *painter) load(path string) {
	perRecord := func(e history.Event) bool {
		return e.Type == history.Send || e.Type == history.Process || e.Type == history.Read || e.Type == history.Commit
	}
	records, ended := 0, false
	for e, err := range historyfile.Read(path) {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			p.gap("The history is missing from the run folder, so nothing is drawn from it.")
			return
		case err != nil:
			p.gap("The history is damaged (%s). The pictures show only what comes before.", withoutFolder(err, path))
			return
		case e.Type == history.End:
			ended, p.completed = true, e.Status == history.Completed
		case e.Type == history.Stall: // The verdict tells of those that matter.
		case e.Type == history.Load:
			p.origin = e.T
		case p.origin > 0 && fates.IsRange(e):
		case e.Type == history.Step, e.Type == history.Settings, e.Type == history.Timer:
			p.Setup = append(p.Setup, e)
		default:
			p.end = max(p.end, e.T)
			if perRecord(e) {
				if records++; records == mostRecords+1 {
					p.gap("The history has more than %d events about records, so the pictures of single records are left out.", mostRecords)
					p.events = slices.DeleteFunc(p.events, perRecord)
				}
			}
			if !perRecord(e) || records <= mostRecords {
				p.events = append(p.events, e)
			}
		}
	}
	if !ended {
		p.gap("The history has no end event: the lab was killed, or the file is cut short. The pictures show only what is there.")
	}
}

func inMemory(events []history.Event) *check.Evidence {
	return check.NewEvidence(func(yield func(history.Event, error) bool) {
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}, nil)
}

// withoutFolder keeps this machine's paths out of a report, which gets shared.
func withoutFolder(err error, path string) string {
	return strings.ReplaceAll(err.Error(), path, filepath.Base(path))
}
