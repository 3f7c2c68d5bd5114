package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/setup"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the versions of the lab, its client libraries and its default Kafka",
		Example: "  kafkalab version",
		Args:    takes(0),
		Run: func(*cobra.Command, []string) {
			all := setup.Versions(setup.Linked)
			for _, name := range append([]string{"kafkalab", "go"}, setup.DefaultClients...) {
				fmt.Println(name, all[name])
			}
			fmt.Println("default Kafka", cluster.DefaultVersion)
		},
	}
}
