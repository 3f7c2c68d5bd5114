package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/report/verify"
	"kafkalab/harness/internal/run/catalogue"
)

func newVerify(experiments catalogue.Catalogue) *cobra.Command {
	return &cobra.Command{
		Use:   "verify RUN",
		Short: "Judge a run's histories again, from its folder alone",
		Long: `Judge every history in a run folder again, and compare the verdicts with run.json. The folder is not changed.
Where another revision of a judge gave the stored verdict, only its outcome and facts are compared.

The exit status is that of the new verdicts, and 1 if they would pass but differ from the stored ones.
A run that lacks a planned result is inconclusive.`,
		Example:           "  kafkalab verify results/stock",
		Args:              takes(1),
		ValidArgsFunction: completeFolders,
		RunE: func(_ *cobra.Command, args []string) error {
			folder, err := runfolder.Open(args[0])
			if err != nil {
				return err
			}
			again, differences := verify.Run(folder, experiments)
			terminal.Verdicts(os.Stdout, terminal.StyleFor(os.Stdout), &again)
			for _, difference := range differences {
				fmt.Println("DIFFERS", text.Plain(difference))
			}
			if !slices.EqualFunc(folder.Results, again.Results, func(a, b runfolder.Result) bool { return a.Revision == b.Revision }) {
				fmt.Println("Some results are from another revision of their judge. Of those, only outcomes and facts were compared.")
			}
			if len(differences) == 0 {
				fmt.Println("Every stored verdict follows from its history.")
			} else if again.Outcome() == check.Pass {
				return exitFailed
			}
			return exitFor(again.Outcome())
		},
	}
}
