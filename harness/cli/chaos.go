package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/chaos"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type chaosFlags struct {
	launch
	scenario.Overrides
	clients  []string
	schema   bool
	scenario *scenario.Scenario
}

func newChaos() *cobra.Command {
	var f chaosFlags
	cmd := &cobra.Command{
		Use:   "chaos SCENARIO.yaml",
		Short: "Test your own service, or a cluster, under load and faults",
		Long: `Send a load, inflict a timeline of faults, let everything heal, and account for every record.

The scenario file may name your own program, which the lab starts, kills and restarts. See docs/scenarios.md.
With --random the lab draws the faults itself, and the file is optional. Either way, the run folder
gets a scenario.yaml that runs the same faults again.`,
		Example: `  kafkalab chaos examples/chaos/leader-kill.yaml
  kafkalab chaos scenario.yaml --random --seed 7 --duration 5m
  kafkalab chaos scenario.yaml --dry-run    # check the file, and run nothing`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.schema {
				_, err := fmt.Print(scenario.Schema)
				return err
			}
			if err := f.read(cmd, args); err != nil {
				return err
			}
			return f.run(cmd.Context(), nil)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.Random, "random", false, "draw the faults from --seed, in place of the file's")
	flags.DurationVar(&f.Duration, "duration", 0, "run the load for this `TIME`, in place of the file's duration")
	flags.StringSliceVar(&f.clients, "client", []string{driver.Franz}, "the client `libraries` to send the load with: "+setup.ClientForms)
	option.Complete(cmd, "client", setup.ClientNames)
	flags.BoolVar(&f.schema, "schema", false, "print the scenario format as a JSON Schema, for editors")
	f.addFlags(cmd)
	flags.Lookup("seed").Usage = "seed the random faults and victims with `N` (default random)"
	f.Parallel, f.fit = 1, f.plan
	f.addFiles = func(folder *runfolder.Folder) error { return chaos.Keep(f.scenario, folder) }
	f.summary = func(folder *runfolder.Folder) {
		chaos.Summarise(os.Stdout, folder)
		fmt.Println("\nScenario:", folder.Path(chaos.ScenarioFile))
	}
	return cmd
}

func (f *chaosFlags) read(cmd *cobra.Command, args []string) (err error) {
	var path string
	switch {
	case len(args) == 1 && args[0] != "":
		path = args[0]
	case len(args) > 0 || !f.Random:
		return fmt.Errorf("name one scenario file, or pass --random; use: %s", cmd.UseLine())
	}
	if cmd.Flags().Changed("duration") && f.Duration < time.Second {
		return errors.New("--duration must be at least 1s")
	}
	if f.scenario, err = scenario.Read(path, f.Overrides); err != nil {
		return err
	}
	if f.scenario.Hunt != nil {
		return fmt.Errorf("%s is a round of a hunt; run it with `kafkalab hunt --replay %[1]s`", path)
	}
	if f.scenario.Seed != nil && !cmd.Flags().Changed("seed") {
		f.Seed = *f.scenario.Seed
	}
	if err = f.Check(); err == nil {
		f.clients, err = f.ChooseClients(cmd.Context(), f.clients, f.dryRun)
	}
	return err
}

func (f *chaosFlags) plan(ctx context.Context, backend cluster.Backend, prepared cluster.Target) ([]run.Job, error) {
	f.scenario.Hide(f.Target.Secrets())
	target, err := chaos.DescribeCluster(ctx, backend, prepared)
	if err == nil && f.Random {
		err = f.scenario.Draw(f.Seed, target)
	}
	if err == nil {
		err = f.scenario.Fit(target, f.Seed)
	}
	if err != nil {
		return nil, err
	}
	if f.dryRun {
		text, err := f.scenario.Text(".", f.Seed)
		if err != nil {
			return nil, err
		}
		fmt.Printf("%s\n", text)
	}
	return chaos.Jobs(f.scenario, f.clients, f.Repeat), nil
}
