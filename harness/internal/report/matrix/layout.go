package matrix

import (
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/report/markup"
)

// layout is the matrix in words, which each format escapes in its own way.
type layout struct {
	Targets []Target
	Rows    []row
	// Notes say what went wrong or differs. Skips are numbered after them.
	Notes, Skips []*note
}

type row struct {
	Experiment, Claim string
	Cells             [][]entry
}

// entry is the clients of a cell that fared alike. Clients is empty if those are all of the target's.
type entry struct {
	Clients string
	Look    check.Outcome
	Words   string
	Notes   []*note
}

// note is one text on one target, and the experiments that it is about.
type note struct {
	Number       int
	Target, Text string
	Experiments  []string
}

func (m *Matrix) layout() *layout {
	l := &layout{Targets: m.Targets}
	notes := map[[2]string]*note{}
	for _, claim := range m.Claims {
		l.Rows = append(l.Rows, row{Experiment: claim.Experiment, Claim: claim.Claim, Cells: make([][]entry, len(m.Targets))})
	}
	// Column by column, so that a target's notes stand together.
	for at, target := range m.Targets {
		for i, claim := range m.Claims {
			l.Rows[i].Cells[at] = entries(claim.Cells[at], target, func(r Result, text string) *note {
				n := notes[[2]string{target.Name, text}]
				if n == nil {
					n = &note{Target: target.Name, Text: text}
					notes[[2]string{target.Name, text}] = n
					if r.Outcome == check.Skip {
						l.Skips = append(l.Skips, n)
					} else {
						l.Notes = append(l.Notes, n)
					}
				}
				n.Experiments = slices.Compact(append(n.Experiments, claim.Experiment))
				return n
			})
		}
	}
	for i, n := range slices.Concat(l.Notes, l.Skips) {
		n.Number = i + 1
	}
	return l
}

func entries(cell []Result, target Target, noteOf func(Result, string) *note) (grouped []entry) {
	for _, r := range cell {
		words, look := r.words()
		at := slices.IndexFunc(grouped, func(e entry) bool { return e.Words == words })
		if at < 0 {
			at, grouped = len(grouped), append(grouped, entry{Words: words, Look: look})
		}
		e := &grouped[at]
		e.Clients = strings.TrimPrefix(e.Clients+", "+r.Client, ", ")
		for _, text := range r.texts() {
			if n := noteOf(r, text); !slices.Contains(e.Notes, n) {
				e.Notes = append(e.Notes, n)
			}
		}
	}
	if len(grouped) == 1 && (len(cell) >= len(target.Clients) || !slices.Contains(target.Clients, cell[0].Client)) {
		grouped[0].Clients = ""
	}
	return grouped
}

// words never lets a pass with a finding look like a plain one.
func (r Result) words() (words string, look check.Outcome) {
	words = string(r.Outcome)
	if r.Times < r.Repetitions {
		words += fmt.Sprintf(" in %d of %d", r.Times, r.Repetitions)
	}
	if r.Outcome == check.Pass && r.Client == driver.None && r.Reason != "" { // A check of the protocol that passes gives no other reason.
		words += ", differs"
	}
	if r.Outcome != check.Pass || len(r.Findings) == 0 {
		return words, r.Outcome
	}
	var kinds []string
	for _, f := range r.Findings {
		kinds = append(kinds, string(f.Kind))
	}
	return words + ", but " + strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds))), ", "), check.Error
}

// texts has the findings, and the reason unless a finding is the whole of it.
func (r Result) texts() (texts []string) {
	for _, f := range r.Findings {
		texts = append(texts, f.Text)
	}
	if r.Reason != "" && !slices.ContainsFunc(r.Findings, func(f check.Finding) bool { return f.Exchange != nil }) {
		texts = append(texts, r.Reason)
	}
	return texts
}

func (e entry) String() string {
	text := markup.Symbol(e.Look) + " " + e.Words
	if e.Clients != "" {
		text = e.Clients + ": " + text
	}
	var numbers []string
	for _, n := range e.Notes {
		numbers = append(numbers, fmt.Sprint(n.Number))
	}
	if numbers != nil {
		text += " (" + strings.Join(numbers, ", ") + ")"
	}
	return text
}

// About names the note's target and, if they are few, its experiments.
func (n *note) About() string {
	const mostNamed = 3
	if len(n.Experiments) > mostNamed {
		return fmt.Sprintf("%s, %d claims", n.Target, len(n.Experiments))
	}
	return n.Target + ", " + strings.Join(n.Experiments, ", ")
}
