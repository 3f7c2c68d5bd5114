package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/conform"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
)

func newConform() *cobra.Command {
	var f launch
	var clients []string
	cmd := &cobra.Command{
		Use:   "conform --client exec:PROGRAM",
		Short: "Check that a client's driver speaks the driver protocol",
		Long: `Run a driver through each request of the protocol in docs/drivers.md, with no faults. Until it passes,
a verdict from that driver may be the driver's doing and not its library's.`,
		Example: "  kafkalab conform --client exec:./my-driver\n  kafkalab conform --client 'exec:node driver.js' --backend kfake",
		Args:    takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.Check(); err != nil {
				return err
			}
			names, err := f.ChooseClients(cmd.Context(), clients, f.dryRun)
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), run.Plan(conform.Experiments, names, f.Repeat, nil))
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringSliceVar(&clients, "client", nil, "the client `libraries` to check: "+setup.ClientForms)
	f.addFlags(cmd)
	f.Parallel = 3 * runtime.NumCPU()
	return cmd
}
