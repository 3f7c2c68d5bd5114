package matrix

import (
	"cmp"
	_ "embed" // For the page's body.
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/report/markup"
)

var (
	//go:embed matrix.html
	bodySource string
	body       = markup.Template(bodySource)
)

// WriteHTML writes one page that needs no other file.
func (m *Matrix) WriteHTML(out io.Writer) error {
	return markup.Page{Kind: "matrix", Title: "Claims against targets", Body: body, Data: m.layout()}.Write(out)
}

// WriteMarkdown folds the skips away.
func (m *Matrix) WriteMarkdown(out io.Writer) error {
	l := m.layout()
	list := func(notes []*note) (text string) {
		for _, n := range notes {
			text += fmt.Sprintf("%d. **%s**: %s\n", n.Number, markup.Markdown(n.About()), markup.Markdown(n.Text))
		}
		return text
	}
	text := markup.MarkdownTable(l.targetRows()...) + "\n" + markup.MarkdownTable(l.claimRows()...)
	if len(l.Notes) > 0 {
		text += "\n### Findings and reasons\n\n" + list(l.Notes)
	}
	if len(l.Skips) > 0 {
		text += "\n<details><summary>Why claims were skipped</summary>\n\n" + list(l.Skips) + "\n</details>\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

// WriteTable puts the findings last, where a terminal leaves them in sight.
func (m *Matrix) WriteTable(out io.Writer) error {
	l, table := m.layout(), tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	oneLine := func(words string) string { return strings.Join(strings.Fields(text.Plain(words)), " ") }
	for _, cells := range slices.Concat(l.targetRows(), [][]string{nil}, l.claimRows()) {
		for i := range cells {
			cells[i] = oneLine(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	list := func(title string, notes []*note) {
		for i, n := range notes {
			if i == 0 {
				fmt.Fprintf(table, "\n%s\n", title)
			}
			fmt.Fprintf(table, "  (%d) %s: %s\n", n.Number, oneLine(n.About()), oneLine(n.Text))
		}
	}
	list("Why claims were skipped", l.Skips)
	list("Findings and reasons", l.Notes)
	return table.Flush()
}

func (l *layout) targetRows() [][]string {
	rows := [][]string{{"Target", "Clients", "Results"}}
	for _, t := range l.Targets {
		rows = append(rows, []string{t.Name, strings.Join(t.Clients, ", "), t.Tally})
	}
	return rows
}

func (l *layout) claimRows() [][]string {
	rows := [][]string{{"Claim"}}
	for _, t := range l.Targets {
		rows[0] = append(rows[0], t.Name)
	}
	for _, r := range l.Rows {
		cells := []string{r.Experiment}
		for _, cell := range r.Cells {
			var words []string
			for _, e := range cell {
				words = append(words, e.String())
			}
			cells = append(cells, cmp.Or(strings.Join(words, "; "), "not run"))
		}
		rows = append(rows, cells)
	}
	return rows
}
