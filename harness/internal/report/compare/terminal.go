package compare

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/report/terminal"
)

// WriteTable writes the comparison for a terminal.
func (c *Comparison) WriteTable(out io.Writer, style terminal.Style) error {
	t := &screen{style: style}
	t.tables(c.overviewTables()...)
	if b := c.Behaviour; b != nil {
		for i, d := range b.notable() {
			if i == 0 {
				t.heading("Differences in behaviour")
			}
			t.difference(d)
		}
		t.tables(b.listedTables()...)
	}
	if c.Speed != nil {
		for _, table := range c.Speed.tables() {
			t.tables(grouped(table))
		}
	}
	t.tables(c.staleTables()...)
	fmt.Fprintln(t)
	if c.Behaviour != nil && c.Speed != nil && len(c.Speed.Metrics) > 0 {
		t.repeatDifferences(c.Behaviour)
	}
	fmt.Fprintf(t, "%s\n%s\n", joinLines(c.sentences, "\n"), style.Outcome(c.Outcome))
	_, err := io.WriteString(out, t.String())
	return err
}

type screen struct {
	strings.Builder
	style terminal.Style
}

func (t *screen) heading(title string) { fmt.Fprintf(t, "\n%s\n", t.style.Bold(title)) }

func (t *screen) tables(tables ...table) {
	for _, table := range tables {
		if table.Title != "" {
			t.heading(table.Title)
		}
		if table.Note != "" {
			fmt.Fprintln(t, table.Note)
		}
		t.rows("  ", append([]row{{Cells: table.Header}}, table.Rows...))
	}
}

// rows has the labels last, as their colour would upset the alignment of later columns.
func (t *screen) rows(indent string, rows []row) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		label := oneLine(r.verdict())
		if r.Look != check.Skip && r.Label != "" {
			label = t.style.Bold(label)
		}
		fmt.Fprintf(columns, "%s%s\t%s\n", indent, joinLines(r.Cells, "\t"), label)
	}
	_ = columns.Flush() // A Builder cannot fail.
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(t, strings.TrimRight(line, " \n"))
	}
}

func (t *screen) difference(d Difference) {
	fmt.Fprintf(t, "  %s\n", oneLine(d.String()))
	rows := d.table().Rows
	for i, r := range rows {
		rows[i].Cells = []string{r.Cells[0], r.Cells[1] + " → " + r.Cells[2]}
	}
	t.rows("    ", rows)
	for _, e := range d.sides() {
		fmt.Fprintf(t, "      %-5s %s\n", e.Side+":", oneLine(e.words()))
		if e.History != "" {
			fmt.Fprintf(t, "            %s\n", oneLine(e.History))
		}
	}
}

// repeatDifferences names them again, as the metrics have pushed them off the screen.
func (t *screen) repeatDifferences(b *Behaviour) {
	for _, d := range b.notable() {
		if f := d.leading(); f.weight() != check.Pass {
			fmt.Fprintf(t, "%s: %s\n", t.style.Bold(f.label()), oneLine(d.String()))
		}
	}
}

// grouped narrows a table, by making its first column a heading over the second.
func grouped(wide table) table {
	narrow := table{Title: wide.Title, Note: wide.Note, Header: wide.Header[1:]}
	for i, r := range wide.Rows {
		if i == 0 || r.Cells[0] != wide.Rows[i-1].Cells[0] {
			heading := make([]string, len(narrow.Header))
			heading[0] = r.Cells[0]
			narrow.Rows = append(narrow.Rows, row{Cells: heading})
		}
		r.Cells = append([]string{"  " + r.Cells[1]}, r.Cells[2:]...)
		narrow.Rows = append(narrow.Rows, r)
	}
	return narrow
}

var flatten = strings.NewReplacer("\n", " ", "\t", " ")

func oneLine(words string) string { return flatten.Replace(text.Plain(words)) }

// joinLines makes one line of each text, and joins them.
func joinLines(texts []string, separator string) string {
	lines := make([]string, len(texts))
	for i, words := range texts {
		lines[i] = oneLine(words)
	}
	return strings.Join(lines, separator)
}
