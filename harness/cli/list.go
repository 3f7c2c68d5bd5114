package cli

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/setup/option"
	"kafkalab/harness/lab"
)

func newList(experiments catalogue.Catalogue) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "list [PATTERN...]",
		Short: "List the experiments and their claims",
		Example: `  kafkalab list
  kafkalab list group '*commit*'
  kafkalab list --format json`,
		ValidArgsFunction: completePatterns(experiments),
		RunE: func(_ *cobra.Command, patterns []string) error {
			if len(patterns) == 0 {
				patterns = []string{"*"}
			}
			chosen, err := experiments.Match(patterns)
			if err != nil {
				return err
			}
			switch format {
			case "json":
				return printJSON(entries(chosen))
			case "markdown":
				writeCataloguePage(os.Stdout, chosen)
				return nil
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			for _, e := range chosen {
				fmt.Fprintf(table, "%s\t%s\t%s\n", e.Name, catalogue.Suite(e), e.Claim)
			}
			return table.Flush()
		},
	}
	option.AddChoice(cmd.Flags(), &format, "format", "how to print the list", "table", "json", "markdown")
	return cmd
}

func completePatterns(experiments catalogue.Catalogue) cobra.CompletionFunc {
	return cobra.FixedCompletions(append(experiments.Folders(), experiments.Names()...), cobra.ShellCompDirectiveNoFileComp)
}

// entry is an experiment as `list --format json` prints it.
type entry struct {
	Name   string       `json:"name"`
	Core   bool         `json:"core"`
	Suite  string       `json:"suite"`
	Slow   bool         `json:"slow"`
	Claim  string       `json:"claim"`
	Method string       `json:"method"`
	Needs  []string     `json:"needs"`
	Params []lab.Param  `json:"params"`
	Cure   []lab.Remedy `json:"cure"`
}

func entries(experiments catalogue.Catalogue) []entry {
	var entries []entry
	for _, e := range experiments {
		entries = append(entries, entry{
			Name: e.Name, Core: e.Core, Suite: catalogue.Suite(e), Slow: catalogue.Slow(e), Claim: e.Claim, Method: e.Method, Needs: catalogue.Needs(e.Needs),
			// Empty lists and not null, so that a script can loop over any entry.
			Params: append([]lab.Param{}, e.Params...), Cure: append([]lab.Remedy{}, e.Cure...),
		})
	}
	return entries
}
