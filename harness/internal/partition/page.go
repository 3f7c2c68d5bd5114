package partition

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"kafkalab/harness/internal/report/terminal"
)

// page lays out headed sections of aligned rows.
type page struct {
	out   *bufio.Writer
	rows  *tabwriter.Writer
	style terminal.Style
}

func newPage(out io.Writer, style terminal.Style) *page {
	buffered := bufio.NewWriter(out)
	return &page{out: buffered, rows: tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0), style: style}
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(p.rows, format+"\n", args...) }

func (p *page) heading(format string, args ...any) {
	p.line("\n%s", p.style.Bold(fmt.Sprintf(format, args...)))
}

func (p *page) row(cells ...string) {
	p.line("  %s", strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func (p *page) close() error {
	if err := p.rows.Flush(); err != nil {
		return err
	}
	return p.out.Flush()
}

// mostRows is how many partitions each get a row. Of more, the table shows the top few.
const mostRows, topRows = 256, 20

// rowsFor gives every partition's number or, of too many, those with the highest counts.
func rowsFor(counts ...[]int64) []int {
	numbers, highest := make([]int, len(counts[0])), make([]int64, len(counts[0]))
	for n := range numbers {
		numbers[n] = n
		for _, column := range counts {
			highest[n] = max(highest[n], column[n])
		}
	}
	if len(numbers) <= mostRows {
		return numbers
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(highest[b], highest[a]) })
	return numbers[:topRows]
}

func noteHiddenRows(p *page, shown, all int) {
	if shown < all {
		p.line("  These are the top %d of %s partitions; --format json has them all.", shown, number(all))
	}
}
