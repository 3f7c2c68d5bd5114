package terminal

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/request"
)

// Verdicts prints each result with its expected and observed values, and then the tally.
func Verdicts(out io.Writer, style Style, run *runfolder.Run) {
	printBriefly(out, style, run.Results)
	for i, r := range run.Results {
		if isBrief(r) && len(run.Results) > 1 {
			continue
		}
		if i == 0 || r.Experiment != run.Results[i-1].Experiment || isBrief(run.Results[i-1]) {
			fmt.Fprintf(out, "\n%s: %s\n", style.Bold(text.Plain(r.Experiment)), text.Plain(r.Claim))
		}
		fmt.Fprintf(out, "  %s %s, %.1f s\n", style.Outcome(r.Outcome), text.Plain(r.Title()), r.Seconds)
		printChecks(out, r.Verdict)
		if r.Reason != "" {
			fmt.Fprintf(out, "    %s\n", text.Plain(r.Reason))
		}
		for _, f := range r.Findings {
			if f.Planned {
				fmt.Fprintf(out, "    as planned: %s\n", text.Plain(f.Text))
			}
		}
		for _, line := range request.Failed(run.Target, r) {
			fmt.Fprintf(out, "    %-9s %s\n", line.Name+":", text.Plain(line.Value))
		}
		if needsAttention(r) {
			fmt.Fprintf(out, "    evidence: %s\n", text.Plain(r.History))
		}
		if len(r.AppLogs) > 0 {
			fmt.Fprintf(out, "    app's log: %s\n", text.Plain(strings.Join(r.AppLogs, ", ")))
		}
	}
	printFindings(out, style, run)
	fmt.Fprintf(out, "\n%s, in %.1f s\n", text.Plain(run.Target.String()), run.Seconds)
	for _, r := range run.Results {
		if needsAttention(r) {
			fmt.Fprintf(out, "%s %s\n", style.Outcome(r.Outcome), text.Plain(r.Title()))
		}
	}
	fmt.Fprintln(out, style.Bold(run.Tally()))
}

// printFindings opens the summary with what happened to records, which a pass does not tell.
func printFindings(out io.Writer, style Style, run *runfolder.Run) {
	unplanned, planned := run.Findings()
	if len(unplanned)+len(planned) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s\n", style.Bold("Findings"))
	for _, f := range unplanned {
		fmt.Fprintf(out, "  %s %s: %s\n", style.Bold("!"), text.Plain(f.Result.Title()), text.Plain(f.String()))
	}
	if len(planned) > 0 {
		fmt.Fprintf(out, "  Controls showed the damage that they are there to show: %s, above and in the report.\n", english.Plural(len(planned), "finding", ""))
	}
}

// isBrief is for the many checks of the protocol: among other results, those that need no attention get one line.
func isBrief(r runfolder.Result) bool { return !r.HasClient() && !needsAttention(r) }

func needsAttention(r runfolder.Result) bool {
	return r.Outcome != check.Pass && r.Outcome != check.Skip
}

func printBriefly(out io.Writer, style Style, results []runfolder.Result) {
	if len(results) < 2 || !slices.ContainsFunc(results, isBrief) {
		return
	}
	fmt.Fprintln(out)
	for _, r := range results {
		if isBrief(r) {
			fmt.Fprintf(out, "%s %s\n", style.Outcome(r.Outcome), text.Plain(strings.TrimSuffix(r.Title()+": "+r.Reason, ": ")))
		}
	}
}

// printChecks leaves out the preconditions that held: they are in the report.
func printChecks(out io.Writer, v check.Verdict) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	shown := map[string]bool{}
	for _, c := range v.Checks {
		mark := "ok"
		if !c.Held {
			mark = "NO"
		} else if c.Kind == check.Precondition {
			continue
		}
		shown[c.Name] = true
		line := []string{"    " + mark, c.Title(), "expected " + c.Spelled().Expected, "observed " + c.Spelled().Observed}
		if c.Title() != c.Name {
			line = append(line, "["+c.Name+"]")
		}
		for i := range line {
			line[i] = text.Plain(line[i])
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	_ = table.Flush()

	var measured []string
	for _, name := range slices.Sorted(maps.Keys(v.Metrics)) {
		if !shown[name] && !runfolder.OfPart(name) {
			measured = append(measured, fmt.Sprintf("%s %s", name, v.Metrics[name]))
		}
	}
	for line := range slices.Chunk(measured, 3) {
		fmt.Fprintf(out, "        %s\n", text.Plain(strings.Join(line, "; ")))
	}
}
