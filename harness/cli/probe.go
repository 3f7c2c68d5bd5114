package cli

import (
	"os"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/probe"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

func newProbe(experiments catalogue.Catalogue) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "Show what a target supports, and which experiments will run",
		Long: `Show a target's brokers, APIs, feature levels, group protocols and transactions, what it does with topic settings,
and which experiments will run. It makes a few empty topics, one at a time, and deletes them.

If the target cannot be reached, the message says at which step, and what to do.`,
		Example: `  kafkalab probe --bootstrap localhost:9092
  kafkalab probe --config client.properties --format json`,
		Args: takes(0),
	}
	var format string
	option.AddChoice(cmd.Flags(), &format, "format", "how to print the findings", "table", "json")
	target, prefix := setup.TargetOptions{Log: note}, new(setup.Prefix)
	target.AddFlags(cmd.Flags())
	prefix.AddFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		backend, err := target.Choose(cmd.Context())
		if err != nil {
			return err
		}
		report, err := probe.Run(cmd.Context(), probe.Config{Backend: backend, Names: prefix.NewNames(), Experiments: experiments, Libraries: setup.Linked})
		if err != nil {
			return err
		}
		report.Target = target.Labelled(report.Target)
		if format == "json" {
			return printJSON(report)
		}
		return report.Print(os.Stdout)
	}
	return cmd
}
