package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/bench"
	"kafkalab/harness/internal/chaos"
	"kafkalab/harness/internal/run/catalogue"
)

// resultCommands read run folders, and need no cluster.
func resultCommands(experiments catalogue.Catalogue) []*cobra.Command {
	return []*cobra.Command{newCompare(), newReport(), newVerify(slices.Concat(experiments, bench.Judged(), chaos.Judged())), newPrune()}
}
