package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/check"
)

// table is plain text, which each format escapes in its own way.
type table struct {
	Title, Note string
	Header      []string
	Rows        []row
	// Numbers is how many of the last columns hold numbers.
	Numbers int
	// Minor tables are folded away where a format can do that.
	Minor bool
}

// row's first cell names what it is about. Its label is a verdict, in an outcome's look.
type row struct {
	Cells []string
	Label string
	Look  check.Outcome
	// Reason is why a difference was accepted.
	Reason string
}

func (r row) verdict() string {
	if r.Reason != "" {
		return r.Label + ": " + r.Reason
	}
	return r.Label
}

// IsNumber says whether a column holds numbers.
func (t table) IsNumber(column int) bool { return column >= len(t.Header)-t.Numbers }

// Labelled says whether the rows have labels.
func (t table) Labelled() bool { return t.Rows[0].Label != "" }

// filled drops the tables that have no rows.
func filled(tables ...table) []table {
	return slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })
}

// Name is what to call a side.
func (s Side) Name() string {
	if s.Client != "" {
		return s.Client + " on " + s.Target
	}
	return s.Target
}

func (c *Comparison) title() string {
	switch {
	case c.Base.Client != c.New.Client && c.Base.Target == c.New.Target:
		return c.Base.Client + " against " + c.New.Name()
	case c.Base.Name() == c.New.Name():
		return "Two runs on " + c.New.Name()
	default:
		return c.Base.Name() + " against " + c.New.Name()
	}
}

func (c *Comparison) overviewTables() []table {
	sides := table{Header: []string{"Side", "Run", "Target", "Results"}, Rows: []row{
		{Cells: []string{"base", c.Base.Dir, c.Base.Name(), c.Base.Tally}},
		{Cells: []string{"new", c.New.Dir, c.New.Name(), c.New.Tally}},
	}}
	conditions := table{Title: "Conditions that differ", Header: []string{"Condition", "Base", "New"}}
	for _, condition := range c.Conditions {
		r := row{Cells: []string{condition.Name, condition.Base, condition.New}, Label: "changed", Look: check.Skip}
		if condition.Unlike {
			r.Label, r.Look = "unlike", check.Inconclusive
		}
		conditions.Rows = append(conditions.Rows, r)
	}
	return filled(c.unplannedTable(), sides, conditions)
}

// notable is the cells that are shown with their evidence, the gravest first.
func (b *Behaviour) notable() []Difference {
	cells := slices.DeleteFunc(slices.Clone(b.Cells), func(d Difference) bool { return !d.isNotable() })
	slices.SortStableFunc(cells, func(a, b Difference) int { return byGravity(b.leading().weight(), a.leading().weight()) })
	return cells
}

func (d Difference) isNotable() bool {
	return slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.weight() != check.Skip || f.Kind == StillFails || f.Kind == otherParams })
}

func (d Difference) table() table {
	t := table{Header: []string{"What", "Base", "New"}}
	for _, f := range d.Findings {
		t.Rows = append(t.Rows, f.row())
	}
	return t
}

func (f Finding) row() row {
	return row{[]string{cmp.Or(f.Fact, "outcome"), f.Base.String(), f.New.String()}, f.label(), f.weight(), f.Accepted}
}

// sides pairs each side's name with its evidence, leaving out a side that has none.
func (d Difference) sides() []namedEvidence {
	return slices.DeleteFunc([]namedEvidence{{"base", d.Base}, {"new", d.New}}, func(e namedEvidence) bool { return e.Evidence == nil })
}

type namedEvidence struct {
	Side string
	*Evidence
}

func (e Evidence) words() string {
	words := string(e.Outcome)
	if e.Repetition > 1 {
		words += fmt.Sprint(" in repetition ", e.Repetition)
	}
	if e.Reason != "" {
		words += ": " + e.Reason
	}
	return words
}

// listedTables has the findings that decide nothing. The clients of one experiment share a row where they can.
func (b *Behaviour) listedTables() []table {
	skips := []string{"Experiment", "Skipped because"}
	newLacks, baseLacks := table{Title: "What the new side lacks", Header: skips}, table{Title: "What the base lacks", Header: skips}
	oneSided := table{Title: "On one side only", Header: []string{"Experiment", "What", "Base", "New"}, Minor: true}
	type line struct {
		in    *table
		cell  Cell
		words []string
	}
	var lines []line
	places := map[string]int{}
	add := func(in *table, cell Cell, words ...string) {
		key := fmt.Sprintf("%q %q %q %q", in.Title, cell.Experiment, cell.Params, words)
		if i, seen := places[key]; seen {
			lines[i].cell.Client += ", " + cell.Client
			return
		}
		places[key], lines = len(lines), append(lines, line{in, cell, words})
	}
	for _, d := range b.Cells {
		if d.isNotable() {
			continue
		}
		for _, f := range d.Findings {
			if f.Kind != Lacks {
				add(&oneSided, d.Cell, f.row().Cells...)
				continue
			}
			if f.New[string(check.Skip)] > 0 {
				add(&newLacks, d.Cell, d.New.Reason)
			}
			if f.Base[string(check.Skip)] > 0 {
				add(&baseLacks, d.Cell, d.Base.Reason)
			}
		}
	}
	for _, l := range lines {
		l.in.Rows = append(l.in.Rows, row{Cells: append([]string{l.cell.String()}, l.words...)})
	}
	return filled(newLacks, baseLacks, oneSided)
}

// tables puts the clear changes last, where a terminal leaves them in sight.
func (s *Speed) tables() []table {
	header := []string{"Experiment", "Metric", "Base", "New", "Change", "Repetitions", "p"}
	rest := table{Title: "Metrics", Header: header, Numbers: 5}
	changed := table{Title: "Clear changes", Header: header, Numbers: 5, Note: fmt.Sprintf(
		"Metrics that were lost, and medians that moved by at least %g%%, with p at most %g after correcting for the number of metrics, and the best repetition with them.", s.MinEffect, alpha)}
	for _, m := range s.Metrics {
		if m.isSetback() || m.Verdict == Faster {
			changed.Rows = append(changed.Rows, s.row(m))
		} else {
			rest.Rows = append(rest.Rows, s.row(m))
		}
	}
	if len(changed.Rows) > 0 {
		rest.Title, rest.Minor = "Other metrics", true
	}
	return filled(rest, changed)
}

func (s *Speed) changesFirst() []table {
	tables := s.tables()
	slices.Reverse(tables)
	return tables
}

func (s *Speed) row(m Change) row {
	median := func(sample *Sample) string {
		if sample == nil {
			return absent
		}
		return check.Metric{Value: sample.Median, Unit: m.Unit}.String()
	}
	var change, repetitions, p string
	if m.Percent != nil {
		change = strings.Replace(fmt.Sprintf("%+.0f%%", *m.Percent), "-0%", "+0%", 1)
	}
	if m.isMatched() {
		repetitions = fmt.Sprintf("%d+%d", len(m.Base.Values), len(m.New.Values))
		if m.Verdict != TooFew {
			p = fmt.Sprintf("%.2g", m.P)
		}
	}
	r := row{[]string{m.String(), m.Metric, median(m.Base), median(m.New), change, repetitions, p}, string(m.Verdict), s.weight(m), m.Accepted}
	if m.Verdict == Stolen {
		r.Label += fmt.Sprintf(" (%.0f%%, from %.0f%%)", 100*m.New.Steal.Median, 100*m.Base.Steal.Median)
	}
	switch {
	case m.Accepted != "":
		r.Label = accepted
	case m.isSetback() && !s.gates(m):
		r.Label += ", not gated"
	}
	return r
}

func (c *Comparison) staleTables() []table {
	t := table{Title: "Stale known differences", Note: "These did not occur. Remove them, or they may hide a later change.", Header: []string{"Place", "Entry", "Reason"}}
	for _, k := range c.Stale {
		t.Rows = append(t.Rows, row{Cells: []string{k.Place, k.String(), k.Reason}})
	}
	return filled(t)
}
