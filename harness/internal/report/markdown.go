package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/markup"
	"kafkalab/harness/internal/report/picture"
	"kafkalab/harness/internal/report/request"
)

// drawMarkdown puts what a CI summary needs first: the tally, the findings, and what did not pass.
func drawMarkdown(out io.Writer, folder *runfolder.Folder) error {
	var md markdown
	run, experiments := &folder.Run, experimentsOf(folder.Results)
	md.block("# %s", title(run))
	tally := run.Tally()
	if found, _ := run.Findings(); len(found) > 0 {
		tally += ", with " + english.Plural(len(found), "finding", "")
	}
	md.block("**%s %s**: %s, in %s s.", markup.Symbol(run.Outcome()), string(run.Outcome()), tally, fmt.Sprintf("%.1f", run.Seconds))
	if warning := unfinished(run); warning != "" {
		md.block("> %s", warning)
	}

	md.findings(run)
	if sweep := tableOfSeveralCells(run.Results); sweep != nil {
		md.table(sweep[0], sweep[1:])
	}
	var grave, others [][]string
	for _, e := range experiments {
		for _, c := range e.Cells {
			for _, r := range c.Examples() {
				row := []string{markup.Symbol(r.Outcome) + " " + c.Share(r.Outcome), e.Name, c.Name(), brief(r.Reason)}
				found := r.Unplanned()
				if len(found) > 0 && r.Outcome == check.Pass {
					row[0], row[3] = row[0]+", with a finding", brief(found[0].Text)
				}
				if needsAttention(r) || len(found) > 0 {
					grave = append(grave, row)
				} else {
					others = append(others, row)
				}
			}
		}
	}
	md.table([]string{"Outcome", "Experiment", "Client", "Reason"}, append(grave, others...))

	for _, e := range experiments {
		md.block("## %s", e.Name)
		md.block("%s", e.Claim)
		if params := e.Params(); params != "" {
			md.block("Parameters: %s", params)
		}
		for _, c := range e.Cells {
			md.cell(folder, c)
		}
		md.cure(e.Cure)
	}
	md.block("## The run")
	md.pairs("About", about(run))
	md.pairs("Broker setting", pairsOf(run.Target.Settings))
	md.pairs("Inconclusive, and tried again", retries(run))
	_, err := io.WriteString(out, strings.Join(md, "\n"))
	return err
}

func (md *markdown) findings(run *runfolder.Run) {
	rows := func(findings []runfolder.Reported) (rows [][]string) {
		for _, f := range findings {
			rows = append(rows, []string{f.Result.Title(), f.Text, string(f.Blame)})
		}
		return rows
	}
	unplanned, planned := run.Findings()
	md.table([]string{"Findings", "What happened", "To blame"}, rows(unplanned))
	if len(planned) > 0 {
		md.block("<details><summary>What the controls showed, as planned: %s</summary>", fmt.Sprint(len(planned)))
		md.table([]string{"Control", "What happened", "To blame"}, rows(planned))
		md.block("</details>")
	}
}

// brief keeps a broker's log out of the summary. The result's own section has all of it.
func brief(reason string) string {
	if short := fmt.Sprintf("%.200s", reason); short != reason {
		return short + "…"
	}
	return reason
}

// markdown is a document's blocks. Its methods escape all the text that they are given.
type markdown []string

func (md *markdown) block(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = markup.Markdown(text)
	}
	*md = append(*md, fmt.Sprintf(format, args...)+"\n")
}

func (md *markdown) table(header []string, rows [][]string) {
	if len(rows) > 0 {
		*md = append(*md, markup.MarkdownTable(append([][]string{header}, rows...)...))
	}
}

func (md *markdown) pairs(heading string, pairs []pair) {
	var rows [][]string
	for _, p := range pairs {
		rows = append(rows, []string{p.Name, p.Value})
	}
	md.table([]string{heading, ""}, rows)
}

func (md *markdown) cell(folder *runfolder.Folder, c *cell) {
	for _, r := range c.Examples() {
		md.block("### %s: %s %s", c.Name(), markup.Symbol(r.Outcome), c.Share(r.Outcome))
		if r.Reason != "" {
			md.block("> %s", r.Reason)
		}
		var checks, measured [][]string
		for _, found := range r.Checks {
			checks = append(checks, checkRow(found))
		}
		md.table([]string{"Held", "Check", "Expected", "Observed"}, checks)
		var failed []pair
		for _, line := range request.Failed(folder.Target, r) {
			failed = append(failed, pair(line))
		}
		md.pairs("The failed request", failed)
		for _, m := range measurementsOf(r) {
			measured = append(measured, []string{m.Name, m.Value, m.Kind})
		}
		md.table([]string{"Measured", "Value", "Kind"}, measured)
		for _, t := range tablesOf(r, picture.Tables(folder, r)) {
			if t.Title != "" {
				md.block("**%s**", t.Title)
			}
			md.table(t.Rows[0], t.Rows[1:])
		}
		if r.History != "" {
			md.block("Evidence: %s", r.History)
		}
		if len(r.AppLogs) > 0 {
			md.block("The app's log: %s", strings.Join(r.AppLogs, ", "))
		}
	}
	if len(c.Results) > 1 {
		var rows [][]string
		for _, s := range c.Spreads() {
			rows = append(rows, []string{s.Name, s.Median.String(), s.Least.String(), s.Most.String(), fmt.Sprint(s.Samples)})
		}
		md.table([]string{"Over the repetitions", "Median", "Least", "Most", "Samples"}, rows)
	}
}

func (md *markdown) cure(remedies []remedy) {
	if len(remedies) > 0 {
		md.block("### The cure")
	}
	for _, r := range remedies {
		md.block("%s", r.What)
		md.pairs("Library", r.Spellings)
	}
}

func checkRow(c check.Check) []string {
	held, name := "✓", c.Title()
	if c = c.Spelled(); name != c.Name {
		name += " (" + c.Name + ")"
	}
	if !c.Held {
		held = "✗ no"
	}
	if c.Kind == check.Precondition {
		name = "given: " + name
	}
	return []string{held, name, c.Expected, c.Observed}
}
