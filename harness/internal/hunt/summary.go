package hunt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/chaos/shrink"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/hunt/judge"
)

// The files that a hunt adds to its run folder.
const (
	ReproFile   = "repro.yaml"
	SummaryFile = "hunt.txt"
)

// tried sums up the rounds of the search, whose histories are not kept.
type tried struct {
	rounds  int
	records int64
	// counts is by row, and then by column: "struck", "missed" or a state.
	counts   map[string]map[string]int
	requests map[string]int
	// failed has a line for each round with a finding.
	failed []string
}

func (t *tried) add(p played, strikes []shrink.Strike) {
	if t.rounds++; t.rounds == 1 {
		t.counts, t.requests = map[string]map[string]int{}, map[string]int{}
	}
	t.records += p.Result.Counts[judge.Acknowledged]
	if p.Result.Outcome == check.Fail && len(p.Result.Findings) > 0 {
		t.failed = append(t.failed, fmt.Sprintf("%s: %.300s", p.Result.Title(), oneLine(p.Result.Findings[0].String())))
	}
	for _, s := range strikes {
		row := s.Do.Name
		if s.Who == faults.App {
			row += " of a client"
		} else if s.OnBrokers() {
			row += " of brokers"
		}
		if t.counts[row] == nil {
			t.counts[row] = map[string]int{}
		}
		if !s.Hit {
			t.counts[row]["missed"]++
			continue
		}
		for _, column := range append(s.States, "struck") {
			t.counts[row][column]++
		}
		if s.Do.OnRequest && s.OnBrokers() {
			t.requests[string(s.Request)+" between brokers"]++
		} else if s.Do.OnRequest {
			t.requests[string(s.Request)]++
		}
	}
}

func (t *tried) print(out io.Writer) {
	fmt.Fprintf(out, "Tried %s, with %d acknowledged records.\n", english.Plural(t.rounds, "round", ""), t.records)
	if len(t.counts) == 0 {
		return
	}
	columns := []string{"struck", "missed"}
	for _, state := range faults.States {
		columns = append(columns, string(state))
	}
	fmt.Fprint(out, "How often each fault struck, and in which states:\n\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  fault\t"+strings.Join(columns, "\t"))
	for _, row := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprint(table, "  ", row)
		for _, column := range columns {
			fmt.Fprint(table, "\t", t.counts[row][column])
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush()
	var requests []string
	for _, name := range slices.Sorted(maps.Keys(t.requests)) {
		requests = append(requests, fmt.Sprint(name, " ", t.requests[name]))
	}
	if requests != nil {
		fmt.Fprintf(out, "\nFaults on requests: %s.\n", strings.Join(requests, ", "))
	}
}

// save writes the smallest schedule so far, so that Ctrl-C loses no finding.
func (h *Hunt) save() {
	repro, about := *h.found.Smallest.Scenario, *h.found.Smallest.Hunt
	if repro.Hunt = &about; !h.Replay {
		about.Rounds = h.found.roundsFor()
	}
	file, err := repro.Text(h.folder.Dir, *repro.Seed)
	var comment strings.Builder
	for _, f := range h.found.Smallest.Result.Findings {
		fmt.Fprintf(&comment, "# %.300s\n", oneLine(f.String()))
	}
	fmt.Fprintf(&comment, "# Found on %s. %s\n", oneLine(h.folder.Target.String()), h.howToReplay())
	h.broke = cmp.Or(h.broke, err, h.folder.WriteFile(ReproFile, append([]byte(comment.String()), file...)))
}

func (h *Hunt) howToReplay() string {
	command := "To see it again, run this in the run folder: kafkalab hunt --replay " + ReproFile
	switch {
	case h.Target.Backend == "kfake":
		return command + " --backend kfake"
	case h.Round.Hunt.Kafka == "":
		return command + ", with the flags that name this target"
	default:
		return command
	}
}

// StruckNothing says whether there were faults, and all of them missed.
func (h *Hunt) StruckNothing() bool {
	for _, row := range h.tried.counts {
		if row["struck"] > 0 {
			return false
		}
	}
	return len(h.tried.counts) > 0
}

func oneLine(words string) string { return strings.Join(strings.Fields(text.Plain(words)), " ") }

// Summarise prints what was tried and found, and keeps that in the run folder.
func (h *Hunt) Summarise(out io.Writer) error {
	var summary bytes.Buffer
	fmt.Fprintf(&summary, "Hunt on %s, with the seed %d.\n", oneLine(h.folder.Target.String()), h.Seed)
	h.tried.print(&summary)
	for _, r := range h.folder.Results {
		if r.Outcome != check.Pass && r.Outcome != check.Fail {
			fmt.Fprintf(&summary, "\n%s was not judged (%s): %s\n", r.Title(), r.Outcome, text.Plain(r.Reason))
		}
	}
	if len(h.tried.failed) > 1 {
		fmt.Fprintf(&summary, "\n%d rounds had findings:\n  %s\n", len(h.tried.failed), strings.Join(h.tried.failed, "\n  "))
	}
	switch {
	case h.found != nil:
		h.printFinding(&summary)
	case h.StruckNothing():
		fmt.Fprintln(&summary, "\nInconclusive: every fault missed.")
	case h.tried.rounds > 0:
		fmt.Fprintln(&summary, "\nNothing was found.")
	}
	_, err := fmt.Fprint(out, "\n", summary.String())
	return errors.Join(h.broke, err, h.folder.WriteFile(SummaryFile, summary.Bytes()))
}

func (h *Hunt) printFinding(out io.Writer) {
	f := h.found
	r := f.Smallest.Result
	fmt.Fprintf(out, "\nFOUND in %s, with %s %s and the workload %s:\n", f.First.Result.Variant, r.Client, h.folder.Versions[r.Client], f.Smallest.Hunt.Workload)
	for _, found := range r.Findings {
		fmt.Fprintf(out, "  %s: %s\n", found.Kind, text.Plain(found.String()))
	}
	if !h.Replay {
		fmt.Fprintf(out, "\nThe search took %v. %s\n", f.after.Round(time.Second), f.Outcome(ReproFile))
	}
	const mostListed = 8
	if lines := scenario.FaultLines(f.Smallest.Faults); len(lines) > 0 && len(lines) <= mostListed {
		fmt.Fprintln(out, "  -", strings.Join(lines, "\n  - "))
	}
	fmt.Fprintf(out, "\nWhat happened in %s, from the start of its faults:\n", r.Variant)
	for _, line := range h.storyOf(f.Smallest).lines {
		fmt.Fprintln(out, text.Plain(line))
	}
	fmt.Fprintf(out, "\nThe history is %s. %s\n", r.History, h.howToReplay())
}
