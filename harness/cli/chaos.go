package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/chaos"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/report/terminal"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type chaosFlags struct {
	launch
	scenario.Overrides
	clients                []string
	schema, init, noShrink bool
	// asksToShrink is needed on someone else's cluster, where shrinking means more faults than --duration says.
	asksToShrink bool
	search       chaos.Search
	scenario     *scenario.Scenario
}

func newChaos() *cobra.Command {
	var f chaosFlags
	cmd := &cobra.Command{
		Use:   "chaos SCENARIO.yaml",
		Short: "Test your own service, or a cluster, under load and faults",
		Long: `Send a load, inflict a timeline of faults, let everything heal, and account for every record.

The scenario file may name your own program, which the lab starts, kills and restarts. See docs/reference/scenarios.md.
With --random the lab draws the faults itself, and the file is optional. Either way, the run folder
gets a scenario.yaml that runs the same faults again. If random faults make it fail, the lab
takes faults out while it still does, and writes what is left as repro.yaml.`,
		Example: `  kafkalab chaos --init                     # write a first scenario.yaml
  kafkalab chaos examples/chaos/leader-kill.yaml
  kafkalab chaos scenario.yaml --random --seed 7 --duration 5m
  kafkalab chaos scenario.yaml --dry-run    # check the file, and run nothing`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.schema {
				_, err := fmt.Print(scenario.Schema)
				return err
			}
			if f.init {
				return writeFirstScenario(args)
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
	flags.DurationVar(&f.search.For, "shrink-for", 4*time.Minute, "with --random, work on a failure for this `TIME` at most")
	flags.BoolVar(&f.noShrink, "no-shrink", false, "with --random, stop at the failure")
	flags.DurationVar(&f.Duration, "duration", 0, "run the load for this `TIME`, in place of the file's duration")
	flags.StringSliceVar(&f.clients, "client", []string{driver.Franz}, "the client `libraries` to send the load with: "+setup.ClientForms)
	option.Complete(cmd, "client", setup.ClientNames)
	flags.BoolVar(&f.schema, "schema", false, "print the scenario format as a JSON Schema, for editors")
	flags.BoolVar(&f.init, "init", false, "write a first scenario, with comments, to the file (default scenario.yaml)")
	f.addFlags(cmd)
	flags.Lookup("seed").Usage = "seed the random faults and victims with `N` (default random)"
	f.Parallel, f.fit = 1, f.plan
	f.addFiles = func(folder *runfolder.Folder) error {
		f.search.Folder = folder
		return chaos.Keep(f.scenario, folder)
	}
	f.summary = func(folder *runfolder.Folder) {
		chaos.Summarise(os.Stdout, folder)
		f.search.Summarise(os.Stdout)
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
	f.asksToShrink = cmd.Flags().Changed("shrink-for")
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
	jobs, err := chaos.Jobs(f.scenario, f.clients, f.Repeat)
	// Several runs are there to be compared, and shrinking's rounds would come between them.
	if f.Random && len(jobs) == 1 && !f.noShrink && (!prepared.Attached || f.asksToShrink) {
		f.search.Scenario, f.search.Note = f.scenario, note
		jobs[0].Then = f.search.Follow()
		f.verdicts = func(folder *runfolder.Folder) error {
			first := folder.Run // The rounds of shrinking are summed up after it.
			first.Results, first.Planned = slices.DeleteFunc(slices.Clone(first.Results), func(r runfolder.Result) bool { return r.Variant != "" }), 1
			terminal.Verdicts(os.Stdout, terminal.StyleFor(os.Stdout), &first)
			return nil
		}
	}
	return jobs, err
}

func writeFirstScenario(args []string) error {
	if len(args) > 1 {
		return errors.New("--init writes one file; name that, or none for scenario.yaml")
	}
	path := append(args, chaos.ScenarioFile)[0]
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s is there already; name another file, as in `kafkalab chaos --init other.yaml`", path)
	}
	if err == nil {
		_, err = file.WriteString(scenario.First)
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		fmt.Printf("Wrote %s. Put your program into app.command, and check it with: kafkalab chaos %[1]s --dry-run\n", path)
	}
	return err
}
