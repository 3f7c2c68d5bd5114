package partition

import (
	"io"
	"maps"
	"slices"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/report/terminal"
)

// WriteTable prints the report alone.
func (r *LiveReport) WriteTable(out io.Writer, style terminal.Style) error {
	p := newPage(out, style)
	r.write(p)
	return p.close()
}

func (r *LiveReport) write(p *page) {
	keys := counted(r.Keys, "distinct key")
	if r.Truncated {
		keys = "the first " + keys
	}
	p.heading("Live: %s, sent to %s", keys, text.Plain(r.Target))
	p.row("client", "version", "partitions", "as predicted", "elsewhere", "not fixed", "not acknowledged")
	for _, c := range r.Checks {
		p.row(c.Client, c.Version, number(c.Partitions), number(c.Confirmed), number(c.Wrong), number(c.Unfixed), number(c.Unacknowledged))
	}
	for _, c := range r.Checks {
		for _, problem := range c.Problems {
			p.line("  %s: %s", c.Client, text.Plain(problem))
		}
	}
	byReason := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Skipped)) {
		byReason[r.Skipped[name]] = append(byReason[r.Skipped[name]], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		p.line("  Not sent through %s (%s).", listOf(byReason[reason], len(r.Skipped)), reason)
	}
	p.line("%s", p.style.Outcome(r.Outcome))
}
