package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/report/markup"
)

// WriteMarkdown writes the comparison for a pull request, or the summary of a CI job.
func (c *Comparison) WriteMarkdown(out io.Writer) error {
	var text strings.Builder
	write := func(tables ...table) {
		for _, t := range filled(tables...) {
			text.WriteString(t.markdown())
		}
	}
	fmt.Fprintf(&text, "## %s\n\n**%s %s.** %s\n", markup.Markdown(c.title()), markup.Symbol(c.Outcome), strings.ToUpper(string(c.Outcome)), markup.Markdown(c.Summary))
	write(c.overviewTables()...)
	if b := c.Behaviour; b != nil {
		notable := b.notable()
		write(differencesTable(notable), evidenceTable(notable))
		write(b.listedTables()...)
	}
	if c.Speed != nil {
		write(c.Speed.changesFirst()...)
	}
	write(c.staleTables()...)
	_, err := io.WriteString(out, text.String())
	return err
}

func differencesTable(cells []Difference) table {
	t := table{Title: "Differences in behaviour", Header: []string{"Experiment", "What", "Base", "New"}}
	for _, d := range cells {
		for _, r := range d.table().Rows {
			r.Cells = slices.Insert(r.Cells, 0, d.String())
			t.Rows = append(t.Rows, r)
		}
	}
	return t
}

func evidenceTable(cells []Difference) table {
	t := table{Title: "Evidence", Header: []string{"Experiment", "Side", "Verdict", "History"}}
	for _, d := range cells {
		for _, e := range d.sides() {
			t.Rows = append(t.Rows, row{Cells: []string{d.String(), e.Side, e.words(), e.History}})
		}
	}
	return t
}

func (t table) markdown() string {
	rows := [][]string{t.Header}
	if t.Labelled() {
		rows[0] = append(slices.Clone(t.Header), "Verdict")
	}
	for _, r := range t.Rows {
		switch {
		case r.Label == "":
			rows = append(rows, r.Cells)
		case r.Look == check.Skip:
			rows = append(rows, append(r.Cells, r.Label))
		default:
			rows = append(rows, append(r.Cells, markup.Symbol(r.Look)+" "+r.verdict()))
		}
	}
	body := "\n" + markup.MarkdownTable(rows...)
	if t.Note != "" {
		body = "\n" + markup.Markdown(t.Note) + "\n" + body
	}
	switch {
	case t.Minor:
		return fmt.Sprintf("\n<details><summary>%s (%d)</summary>\n%s\n</details>\n", t.Title, len(t.Rows), body)
	case t.Title != "":
		return "\n### " + t.Title + "\n" + body
	default:
		return body
	}
}
