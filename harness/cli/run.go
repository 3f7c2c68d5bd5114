package cli

import (
	"context"
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type runFlags struct {
	launch
	suite        string
	clients, set []string
}

func newRun(experiments catalogue.Catalogue) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PATTERN...]",
		Short: "Run experiments, and write a run folder",
		Long: `Run experiments, print their verdicts, and write a run folder with the evidence and the reports.

A pattern is a name, a folder or a glob. The lab boots a cluster for the run and stops it
afterwards, unless one is up (see "kafkalab up") and no flag names another target.`,
		Example: `  kafkalab run
  kafkalab run delivery group/kill --client librdkafka
  kafkalab run group/scaling --set partitions=30
  kafkalab run replication/follower-kill --timers stock --out results/stock
  kafkalab run order --kafka 4.2.1 --broker-set num.io.threads=4`,
		ValidArgsFunction: completePatterns(experiments),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if err := f.Check(); err != nil {
				return err
			}
			jobs, err := f.plan(cmd.Context(), experiments, patterns)
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), jobs)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	option.AddChoice(flags, &f.suite, "suite", "what to run when no pattern is given", catalogue.Suites...)
	flags.StringSliceVar(&f.clients, "client", setup.DefaultClients, "the client `libraries` to run with: "+setup.ClientForms)
	option.Complete(cmd, "client", setup.ClientNames)
	addSetFlag(cmd, &f.set, experiments)
	flags.IntVar(&f.Parallel, "jobs", 3*runtime.NumCPU(), "run at most `N` experiments at once")
	f.addFlags(cmd)
	return cmd
}

func (f *runFlags) plan(ctx context.Context, experiments catalogue.Catalogue, patterns []string) (_ []run.Job, err error) {
	switch {
	case f.Parallel < 1:
		return nil, errors.New("--jobs must be at least 1")
	case len(patterns) > 0:
		if experiments, err = experiments.Match(patterns); err != nil {
			return nil, err
		}
	default:
		experiments = experiments.InSuite(f.suite)
	}
	if len(experiments) == 0 {
		return nil, errors.New("there is nothing to run; name a pattern, or --suite all")
	}
	set, err := experiments.ParseSet(f.set)
	if err != nil {
		return nil, err
	}
	clients, err := f.ChooseClients(ctx, f.clients, f.dryRun)
	return run.Plan(experiments, clients, f.Repeat, set), err
}
