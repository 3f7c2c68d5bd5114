package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/report/compare"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type compareFlags struct {
	compare.Options
	format, known string
}

func newCompare() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare BASE [NEW]",
		Short: "Show what changed between two runs, or between the clients of one",
		Long: `Compare two run folders: first outcomes and facts, exactly; then speed, with statistics.
Given one folder, compare its clients.

Speed is gated only if both runs have enough repetitions, and the same machine, timers and
broker settings. Otherwise its changes are shown, and fail nothing.

Exit status: 0 if nothing that is gated changed; 1 if behaviour differs or speed regressed;
2 if a run is unreadable or in error, or the two have nothing in common; 3 if inconclusive.`,
		Example: `  kafkalab compare results/before results/after
  kafkalab compare results/before   # franz-go against librdkafka
  kafkalab compare results/baseline results/after --gate behaviour --known known.yaml
  kafkalab compare results/before results/after --format html > comparison.html`,
		Args:              takesBetween(1, 2),
		ValidArgsFunction: completeFolders,
		RunE:              func(_ *cobra.Command, dirs []string) error { return f.run(dirs) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	option.AddChoice(flags, &f.format, "format", "how to write the comparison", "table", "markdown", "json", "html")
	option.AddChoice(flags, &f.Gate, "gate", "what to compare, and fail on", compare.GateBoth, compare.GateBehaviour, compare.GateSpeed)
	flags.StringVar(&f.known, "known", "", "accept the differences that the YAML `FILE` lists, each with a reason")
	flags.Float64Var(&f.MinEffect, "min-effect", 20, "ignore a median that changes by less than `PERCENT`")
	flags.StringSliceVar(&f.Experiments, "only", nil, "compare only the experiments that these `patterns` match")
	flags.StringSliceVar(&f.Clients, "client", nil, "compare the base's client A with the new client B, as `A,B` (default for one run: "+strings.Join(setup.DefaultClients, ",")+")")
	return cmd
}

func (f *compareFlags) run(dirs []string) (err error) {
	if err := f.settle(len(dirs)); err != nil {
		return err
	}
	if f.known != "" {
		if f.Known, err = compare.ReadKnown(f.known); err != nil {
			return err
		}
	}
	folders, err := openRuns(dirs)
	if err != nil {
		return err
	}
	c, err := compare.Runs(folders[0], folders[len(folders)-1], f.Options)
	if err != nil {
		return err
	}
	switch f.format {
	case "markdown":
		err = c.WriteMarkdown(os.Stdout)
	case "json":
		err = printJSON(c)
	case "html":
		err = c.WriteHTML(os.Stdout)
	default:
		err = c.WriteTable(os.Stdout, terminal.StyleFor(os.Stdout))
	}
	if err != nil {
		return err
	}
	return exitFor(c.Outcome)
}

// settle checks the flags against each other. Any client's name will do: it is the runs that must have it.
func (f *compareFlags) settle(runs int) error {
	for i, typed := range f.Clients {
		f.Clients[i] = strings.ToLower(strings.TrimSpace(typed))
	}
	if runs == 1 && len(f.Clients) == 0 {
		f.Clients = setup.DefaultClients
	}
	switch {
	case !(f.MinEffect >= 0 && f.MinEffect <= 1000):
		return errors.New("--min-effect must be from 0 to 1000 percent")
	case runs == 2 && len(f.Clients) == 1:
		f.Clients = append(f.Clients, f.Clients[0])
	case len(f.Clients) > 2, runs == 1 && (len(f.Clients) == 1 || f.Clients[0] == f.Clients[1]):
		return fmt.Errorf("--client takes two different clients, such as %s", strings.Join(setup.DefaultClients, ","))
	}
	return nil
}
