package verify

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"kafkalab/harness/internal/evidence"
	"kafkalab/harness/internal/evidence/runfolder"
)

// missingResults finds what was taken out of a finished run's run.json. Any other
// run has histories without results: those of the attempts that were cut short.
func missingResults(folder *runfolder.Folder) []string {
	if folder.State != runfolder.Finished {
		return nil
	}
	var differences []string
	if !folder.Complete() {
		differences = append(differences, fmt.Sprintf("run.json says that the run finished, and has %d of its %d planned results", len(folder.Results), folder.Planned))
	}
	listed := map[string]bool{}
	for _, result := range slices.Concat(folder.Results, folder.Retried) {
		listed[result.History] = true
	}
	histories, _ := fs.Glob(os.DirFS(folder.Dir), evidence.HistoryPath("*/*/*")) // Only a bad pattern fails.
	for _, history := range histories {
		// A retry that was refused a topic starts over as attempt 1, and leaves its history behind.
		if !listed[history] && !strings.Contains(path.Base(path.Dir(history)), runfolder.RetryMark) {
			differences = append(differences, history+" is the history of no result in run.json")
		}
	}
	return differences
}
