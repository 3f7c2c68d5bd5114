package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/lab"
)

func newExplain(experiments catalogue.Catalogue) *cobra.Command {
	return &cobra.Command{
		Use:               "explain NAME",
		Short:             "Show an experiment's claim, method, needs, parameters and cure",
		Example:           "  kafkalab explain delivery/commit-after",
		Args:              takes(1),
		ValidArgsFunction: cobra.FixedCompletions(experiments.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			experiment, err := experiments.Find(args[0])
			if err == nil {
				explain(cmd.OutOrStdout(), experiment)
			}
			return err
		},
	}
}

func explain(w io.Writer, e *lab.Experiment) {
	const width = 80
	// item hangs wrapped text behind a label.
	item := func(label, text string) {
		wrapped := wordwrap.WrapString(text, uint(width-len(label)))
		fmt.Fprintln(w, label+strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(label))))
	}
	heading := func(title string) { fmt.Fprintf(w, "\n%s\n", title) }

	fmt.Fprintf(w, "%s (%s suite)\n", e.Name, catalogue.Suite(e))
	heading("Claim")
	item("  ", e.Claim)
	heading("Method")
	item("  ", e.Method)
	heading("Needs")
	item("  ", conditions(e))
	if len(e.Params) > 0 {
		heading("Parameters")
	}
	for _, p := range e.Params {
		fmt.Fprintf(w, "  %s (default %d, from %d to %d)\n", p.Name, p.Default, p.Min, p.Max)
		item("    ", p.Meaning)
	}
	heading("Run it")
	fmt.Fprintln(w, "  kafkalab run", e.Name)
	if len(e.Params) > 0 {
		fmt.Fprintf(w, "  kafkalab run %s --set %s=N\n", e.Name, e.Params[0].Name)
	}
	if len(e.Cure) > 0 {
		heading("Cure")
	}
	for _, remedy := range e.Cure {
		item("  ", remedy.What)
		for _, s := range catalogue.Spellings(remedy) {
			item(fmt.Sprintf("    %-12s", s.Library), s.Text)
		}
	}
}

// conditions is an experiment's needs, what may run beside it, and its length, in sentences.
func conditions(e *lab.Experiment) string {
	text := fmt.Sprintf("%s. It %s.", strings.Join(catalogue.Needs(e.Needs), ", "), run.SharingOf(e.Needs))
	if e.Needs.NoClient {
		text += " It runs once, before the experiments that use a client."
	}
	if len(e.RestsOn) > 0 {
		text += fmt.Sprintf(" It is skipped if %s fails in the same run.", strings.Join(e.RestsOn, " or "))
	}
	if catalogue.Slow(e) {
		text += fmt.Sprintf(" It is slow: about %.0f s, even with fast timers.", e.Takes.Seconds())
	}
	return text
}
