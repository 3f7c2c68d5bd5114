package audit

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/terminal"
)

// SummaryFile is in the run folder.
const SummaryFile = "audit.txt"

// Summarise prints, for each guarantee, whether it holds, the records that show it, and what became of each cure.
func (a *Audit) Summarise(out io.Writer, style terminal.Style, run *runfolder.Run) {
	counts := printGuarantees(out, style, run)
	a.printNotPassedOn(out, style)
	fmt.Fprintln(out)
	for _, note := range a.files.Notes {
		say(out, "Note: %s.", note)
	}
	say(out, "%s, on topics with %s, in %.0f s", run.Target, cure{topic: a.topic}, run.Seconds)
	tally := fmt.Sprintf("Guarantees: %d hold, %d break", counts[check.Pass], counts[check.Fail])
	for _, outcome := range []check.Outcome{check.Skip, check.Inconclusive, check.Error} {
		if counts[outcome] > 0 {
			tally += fmt.Sprintf(", %d %s", counts[outcome], outcomeWords[outcome])
		}
	}
	fmt.Fprintln(out, style.Bold(tally))
}

var outcomeWords = map[check.Outcome]string{check.Pass: "holds", check.Fail: "BREAKS", check.Skip: "not run", check.Inconclusive: "not known", check.Error: "error"}

func say(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, text.Plain(fmt.Sprintf(format, args...)))
}

// printGuarantees returns how many have each outcome. A result with a variant is a cure for the guarantee before it.
func printGuarantees(out io.Writer, style terminal.Style, run *runfolder.Run) map[check.Outcome]int {
	var heading string
	counts := map[check.Outcome]int{}
	for i, r := range run.Results {
		noCureFollows := i+1 == len(run.Results) || run.Results[i+1].Variant == ""
		if r.Variant != "" {
			say(out, "            %s", cureLine(r))
			if r.Outcome != check.Pass && noCureFollows {
				say(out, "            No change that the audit knows of cures this.")
			}
			continue
		}
		role := hazards[slices.IndexFunc(hazards, func(h hazard) bool { return h.experiment.Name == r.Experiment })].role
		if next := fmt.Sprintf("As a %s, with %s %s", role, strings.Split(r.Client, "@")[0], run.Versions[r.Client]); next != heading {
			heading = next
			fmt.Fprintf(out, "\n%s\n", style.Bold(text.Plain(heading)))
		}
		counts[r.Outcome]++
		fmt.Fprintf(out, "  %s %s [%s]\n", style.Bold(fmt.Sprintf("%-9s", outcomeWords[r.Outcome])), r.Claim, r.Experiment)
		say(out, "            %s", evidenceOf(r))
		if r.Outcome == check.Fail && noCureFollows {
			say(out, "            The audit has run no change that cures this.")
		}
	}
	return counts
}

func (a *Audit) printNotPassedOn(out io.Writer, style terminal.Style) {
	for _, client := range slices.Sorted(maps.Keys(a.notPassedOn)) {
		byReason := map[string][]string{}
		for name, why := range a.notPassedOn[client] {
			byReason[why] = append(byReason[why], name)
		}
		if len(byReason) > 0 {
			fmt.Fprintf(out, "\n%s\n", style.Bold("Not passed on to "+text.Plain(client)))
		}
		for _, why := range slices.Sorted(maps.Keys(byReason)) {
			say(out, "  %s: %s", strings.Join(slices.Sorted(slices.Values(byReason[why])), ", "), why)
		}
	}
}

func cureLine(r runfolder.Result) string {
	if r.Outcome == check.Pass {
		return fmt.Sprintf("Cure: %s. Run again with that, it holds. %s", r.Cure[0].What, evidenceOf(r))
	}
	if r.Outcome == check.Fail {
		return fmt.Sprintf("With %s it still breaks. %s", r.Variant, evidenceOf(r))
	}
	return fmt.Sprintf("Try this: %s. The audit could not run it to its end: %s", r.Cure[0].What, r.Reason)
}

func evidenceOf(r runfolder.Result) string {
	var sentences []string
	for _, f := range r.Findings {
		sentences = append(sentences, f.Text)
	}
	if r.Outcome == check.Fail && len(sentences) > 0 {
		return strings.Join(sentences, " ")
	}
	switch sent, failed, processed := r.Counts["sent"], r.Counts["failed"], r.Counts["processed"]; {
	case r.Outcome != check.Pass:
	case failed > 0:
		sentences = append(sentences, fmt.Sprintf("Of %d records, %d failed with an error that the application must handle, and the others are in the log once, in order.", sent, failed))
	case sent > 0:
		sentences = append(sentences, fmt.Sprintf("All %d records are in the log once, in order.", sent))
	case processed > 0:
		sentences = append(sentences, fmt.Sprintf("All %d records were processed.", processed))
	}
	if repeated := r.Counts["duplicated"]; repeated > 0 {
		sentences = append(sentences, fmt.Sprintf("The successor repeated %d, as it may under any settings.", repeated))
	}
	return strings.TrimSpace(strings.Join(append(sentences, r.Reason), " "))
}
