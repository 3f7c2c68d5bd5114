// Package report draws a run's reports, from its folder alone.
package report

import (
	"bytes"
	"fmt"
	"io"

	"kafkalab/harness/internal/evidence/runfolder"
)

// HTMLFile is the report that people open.
const HTMLFile = "report.html"

// Write replaces the reports in a run folder.
func Write(folder *runfolder.Folder) error {
	for _, report := range []struct {
		file string
		draw func(io.Writer, *runfolder.Folder) error
	}{{"junit.xml", drawJUnit}, {"report.md", drawMarkdown}, {HTMLFile, drawHTML}} {
		var content bytes.Buffer
		if err := report.draw(&content, folder); err != nil {
			return fmt.Errorf("drawing %s: %w", report.file, err)
		}
		if err := folder.WriteFile(report.file, content.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
