package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report"
)

func newReport() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Draw a run's reports again, or the trend of several runs",
		Long: `With one run, draw report.html, report.md and junit.xml again, from its folder alone.

With several runs, or with --out, draw each metric's trend into one HTML file, and leave the
run folders as they are. That file replaces an earlier trend report, and never anything else.`,
		Example: `  kafkalab report results/stock
  kafkalab report results/2* --out nights.html`,
		Args:              takesSome,
		ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && !cmd.Flags().Changed("out") {
				return redraw(args[0])
			}
			if err := report.WriteTrend(out, args); err != nil {
				return err
			}
			fmt.Println("Trend:", out)
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", "trend.html", "the `file` for the trend")
	return cmd
}

func redraw(dir string) error {
	folder, err := runfolder.Open(dir)
	if err != nil {
		return err
	}
	if err := report.Write(folder); err != nil {
		return err
	}
	fmt.Println("Report:", folder.Path(report.HTMLFile))
	return nil
}
