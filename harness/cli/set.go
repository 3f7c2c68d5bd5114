package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/run/catalogue"
)

func addSetFlag(cmd *cobra.Command, pairs *[]string, experiments catalogue.Catalogue) {
	cmd.Flags().StringArrayVar(pairs, "set", nil, "change a parameter that explain lists, as `NAME=NUMBER`; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", completeParams(experiments)))
}

// completeParams offers the parameters of the experiments that have been typed so far.
func completeParams(experiments catalogue.Catalogue) cobra.CompletionFunc {
	return func(_ *cobra.Command, patterns []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		chosen := experiments
		if len(patterns) > 0 {
			chosen, _ = experiments.Match(patterns) // A bad pattern has no parameters.
		}
		for _, p := range chosen.Params() {
			if strings.HasPrefix(p.Name+"=", typed) {
				offers = append(offers, cobra.CompletionWithDesc(p.Name+"=", fmt.Sprintf("%s (%d to %d)", p.Meaning, p.Min, p.Max)))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}
