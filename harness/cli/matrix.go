package cli

import (
	"os"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/report/matrix"
	"kafkalab/harness/internal/setup/option"
)

func newMatrix() *cobra.Command {
	var format, by string
	cmd := &cobra.Command{
		Use:   "matrix RUN...",
		Short: "Show claims against targets and clients, with their findings",
		Long: `Show the claims of some runs in one table, with a column for each target. Runs whose targets have
the same name share a column; --label names a run's target. A cell names its clients where they differ.
The exit status is 0 whatever the outcomes: use "kafkalab compare" as a gate.`,
		Example: `  kafkalab run --suite compat --label "Kafka 4.1" --out results/kafka
  kafkalab run --suite compat --bootstrap localhost:9092 --label "My broker" --out results/mine
  kafkalab matrix results/kafka results/mine --format html > matrix.html`,
		Args:              takesSome,
		ValidArgsFunction: completeFolders,
		RunE: func(_ *cobra.Command, dirs []string) error {
			runs, err := openRuns(dirs)
			if err != nil {
				return err
			}
			if by == "client" {
				runs = matrix.ByClient(runs)
			}
			switch m := matrix.Of(runs); format {
			case "markdown":
				return m.WriteMarkdown(os.Stdout)
			case "json":
				return printJSON(m)
			case "html":
				return m.WriteHTML(os.Stdout)
			default:
				return m.WriteTable(os.Stdout)
			}
		},
	}
	option.AddChoice(cmd.Flags(), &format, "format", "how to write the matrix", "table", "markdown", "json", "html")
	option.AddChoice(cmd.Flags(), &by, "by", "what the columns are", "target", "client")
	return cmd
}
