package partition

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kafkalab/harness/internal/report/terminal"
)

// WriteTable prints the summary for a person.
func (s *Summary) WriteTable(out io.Writer, style terminal.Style) error {
	p := newPage(out, style)
	s.writeOpening(p)
	if s.Listed != nil {
		s.writeListed(p)
	}
	s.writeMismatches(p)
	writeAgreements(p, s.Agreements)
	if s.Keys > 1 {
		s.writeLoad(p, func(at Placement) Load { return at.Load })
		s.writeHottest(p)
	}
	if s.To > 0 {
		s.writeMoves(p)
	}
	if s.To > 0 && s.Keys > 1 {
		s.writeRoutes(p)
		s.writeNearby(p)
		s.writeLoad(p, func(at Placement) Load { return at.Repartition.Load })
	}
	if s.Live != nil {
		s.Live.write(p)
	}
	return p.close()
}

// label stands for a placement's clients, which writeMismatches spells out.
func (at Placement) label() string {
	if len(at.Clients) == 1 {
		return at.Clients[0]
	}
	return fmt.Sprintf("%s +%d", at.Clients[0], len(at.Clients)-1)
}

// across writes a row with a cell for each placement.
func (s *Summary) across(p *page, cell func(Placement) string, first ...string) {
	for _, at := range s.Placements {
		first = append(first, cell(at))
	}
	p.row(first...)
}

func (s *Summary) about() string {
	if s.Distinct.Approximate {
		return "about "
	}
	return ""
}

// repeats says whether counting each key once gives other figures. An estimate
// within three standard errors of the number of keys is no sign of that.
func (s *Summary) repeats() bool {
	if s.Distinct.Approximate {
		return s.Distinct.Keys < (s.Keys-s.NilKeys)*99/100
	}
	return s.Distinct.Keys < s.Keys-s.NilKeys
}

func (s *Summary) writeOpening(p *page) {
	facts := []string{s.about() + number(s.Distinct.Keys) + " distinct"}
	if s.NilKeys > 0 {
		facts = append(facts, number(s.NilKeys)+" nil")
	}
	if s.EmptyKeys > 0 {
		facts = append(facts, number(s.EmptyKeys)+" empty")
	}
	p.line("%s (%s) on %s", counted(s.Keys, "key"), strings.Join(facts, ", "), counted(s.Partitions, "partition"))
}

func (s *Summary) writeListed(p *page) {
	p.heading("Each key's partition")
	p.row(append([]string{"key"}, s.Clients...)...)
	for _, key := range s.Listed {
		cells := []string{"(nil)"}
		if key.Key != nil {
			cells[0] = showKey(*key.Key)
		}
		for _, client := range s.Clients {
			cell := showPartition(key.Partitions[client])
			if after := showPartition(key.After[client]); s.To > 0 && after != cell {
				cell += " → " + after
			}
			cells = append(cells, cell)
		}
		p.row(cells...)
	}
}

// shareOf gives a count among all keys, and among distinct ones if they repeat.
func (s *Summary) shareOf(all, distinct int64) []string {
	cells := []string{share(all, s.Keys)}
	if s.repeats() {
		cells = append(cells, fmt.Sprintf("%s%s of the distinct keys", s.about(), share(distinct, s.Distinct.Keys)))
	}
	return cells
}

func (s *Summary) writeMismatches(p *page) {
	if len(s.Clients) == 1 {
		return
	}
	p.heading("Clients, grouped by how they place these keys")
	for _, at := range s.Placements {
		p.row(at.label(), at.Hash, strings.Join(at.Clients, ", "))
	}
	if len(s.Placements) > 1 {
		p.heading("Keys on which they disagree")
	}
	for i, a := range s.Placements {
		for _, b := range s.Placements[i+1:] {
			name := pair(a.Clients[0], b.Clients[0])
			p.row(append([]string{a.label(), b.label()}, s.shareOf(s.Mismatches[name], s.Distinct.Mismatches[name])...)...)
		}
	}
}

func (s *Summary) writeLoad(p *page, load func(Placement) Load) {
	var columns [][]int64
	var most int64
	for _, at := range s.Placements {
		columns, most = append(columns, load(at).Counts), max(most, slices.Max(load(at).Counts))
	}
	p.heading("Load on %s, counting a key as often as it occurs", counted(len(columns[0]), "partition"))
	s.across(p, Placement.label, "partition")
	rows := rowsFor(columns...)
	for _, n := range rows {
		s.across(p, func(at Placement) string { return bar(load(at).Counts[n], most) + " " + number(load(at).Counts[n]) }, fmt.Sprint(n))
	}
	if slices.ContainsFunc(s.Placements, func(at Placement) bool { return at.Unfixed > 0 }) {
		s.across(p, func(at Placement) string { return number(at.Unfixed) }, "any")
	}
	s.across(p, func(at Placement) string { return fmt.Sprintf("%.2f × the mean", load(at).Skew) }, "busiest")
	s.across(p, func(at Placement) string { return cmp.Or(listOf(load(at).Empty, 4), "none") }, "empty")
	noteHiddenRows(p, len(rows), len(columns[0]))
}

func (s *Summary) writeHottest(p *page) {
	if len(s.Hottest) == 0 {
		if s.Forgotten > 0 {
			p.line("\nNo key is hot: none occurs more than %s times.", number(2*s.Forgotten))
		}
		return
	}
	p.heading("Hottest keys, and their partitions")
	s.across(p, Placement.label, "key", "occurs")
	for _, hot := range s.Hottest {
		occurs := share(hot.Count, s.Keys)
		if hot.AtMost > hot.Count {
			occurs = number(hot.Count) + " to " + share(hot.AtMost, s.Keys)
		}
		s.across(p, func(at Placement) string { return showPartition(hot.Partitions[at.Clients[0]]) }, showKey(hot.Key), occurs)
	}
}

func (s *Summary) writeMoves(p *page) {
	p.heading("Keys that move from %s to %s", number(s.Partitions), counted(s.To, "partition"))
	for _, at := range s.Placements {
		p.row(append([]string{at.label()}, s.shareOf(s.Moved[at.Clients[0]], s.Distinct.Moved[at.Clients[0]])...)...)
	}
	if s.To < s.Partitions {
		p.line("  Kafka cannot remove partitions, so this takes a new topic.")
	}
}

func (s *Summary) writeRoutes(p *page) {
	for _, at := range s.Placements {
		r := at.Repartition
		if total(r.Left) == 0 {
			continue
		}
		destinations := map[int][]string{}
		for _, route := range r.Routes {
			destinations[route.From] = append(destinations[route.From], fmt.Sprintf("%d (%s)", route.To, number(route.Keys)))
		}
		p.heading("Where they move with %s", at.label())
		if r.Routes == nil {
			p.line("  These counts allow more than %s routes, which are not counted one by one.", number(mostRoutes))
			p.row("from", "stay", "leave")
		} else {
			p.row("from", "stay", "leave", "to (keys)")
		}
		rows := rowsFor(r.Left)
		for _, n := range rows {
			if at.Counts[n] > 0 {
				p.row(fmt.Sprint(n), number(at.Counts[n]-r.Left[n]), number(r.Left[n]), listOf(destinations[n], 8))
			}
		}
		noteHiddenRows(p, len(rows), len(r.Left))
	}
}

func (s *Summary) writeNearby(p *page) {
	p.heading("Distinct keys that nearby counts would move, fewest first")
	s.across(p, Placement.label, "partitions")
	for _, option := range s.Placements[0].Repartition.Nearby {
		name := number(option.To)
		if option.To == s.To {
			name += " (asked)"
		}
		s.across(p, func(at Placement) string {
			nearby := at.Repartition.Nearby
			same := nearby[slices.IndexFunc(nearby, func(n Nearby) bool { return n.To == option.To })]
			return s.about() + share(same.Moved, s.Distinct.Keys)
		}, name)
	}
}
