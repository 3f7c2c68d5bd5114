package cli

import (
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/conform"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/setup"
)

func newConform() *cobra.Command {
	var f launch
	var clients []string
	cmd := &cobra.Command{
		Use:   "conform [CHECK...] --client exec:PROGRAM",
		Short: "Check that a client's driver speaks the driver protocol",
		Long: `Run a driver through each request of the protocol in docs/reference/drivers.md, with no faults. Until it passes,
a verdict from that driver may be the driver's doing and not its library's.`,
		Example: "  kafkalab conform --client exec:./my-driver\n  kafkalab conform --client 'exec:node driver.js' --backend kfake",
		RunE: func(cmd *cobra.Command, chosen []string) error {
			checks, err := catalogue.Catalogue(conform.Experiments), f.Check()
			for i, name := range chosen {
				chosen[i] = "conform/" + strings.TrimPrefix(name, "conform/")
			}
			if err == nil && len(chosen) > 0 {
				checks, err = checks.Match(chosen)
			}
			if err != nil {
				return err
			}
			names, err := f.ChooseClients(cmd.Context(), clients, f.dryRun)
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), run.Plan(checks, names, f.Repeat, nil))
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringSliceVar(&clients, "client", nil, "the client `libraries` to check: "+setup.ClientForms)
	f.addFlags(cmd)
	f.Parallel = 3 * runtime.NumCPU()
	return cmd
}
