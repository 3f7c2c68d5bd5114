package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/cluster/keeper"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/setup"
)

func newClean() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what earlier runs left on a target",
		Long: `Delete the topics and groups that a run left on a target, because it was killed or lost its connection.

It deletes only what a manifest in KAFKALAB_HOME names, whatever the prefix, and leaves live runs alone.`,
		Example: `  kafkalab clean --bootstrap localhost:9092 --dry-run
  kafkalab clean --config client.properties`,
		Args: takes(0),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would be deleted, and delete nothing")
	target := setup.TargetOptions{Log: note}
	target.AddFlags(cmd.Flags())
	new(setup.Prefix).AddFlag(cmd.Flags()) // Accepted so that one set of target flags serves every command.
	cmd.Flag("topic-prefix").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		backend, err := target.Choose(cmd.Context())
		if err != nil {
			return err
		}
		if _, isUp := backend.(*keeper.Client); !isUp && !target.Attached() {
			return errors.New("a cluster that a run boots ends with that run; name the one to clean with --bootstrap or --config")
		}
		return clean(cmd.Context(), backend, *dryRun)
	}
	return cmd
}

func clean(ctx context.Context, backend cluster.Backend, dryRun bool) error {
	target, err := backend.Prepare(ctx)
	if err != nil {
		return err
	}
	opened, err := backend.Open(ctx, target.DefaultLayout())
	if err != nil {
		return err
	}
	defer opened.Close()
	client, err := admin.Connect(opened.Connection())
	if err != nil {
		return err
	}
	defer client.Close()

	cleaning, err := cleanup.Clean(ctx, client, opened.Connection().Bootstrap, dryRun)
	verb := "deleted"
	if dryRun {
		verb = "would delete"
	}
	for _, item := range cleaning.Items {
		fmt.Println(verb, item.Kind, item.Name)
	}
	if len(cleaning.Items) == 0 && err == nil {
		fmt.Println("nothing to clean")
	}
	if cleaning.Running+cleaning.Elsewhere > 0 {
		note(fmt.Sprintf("left alone: %d runs that are still going, and %d on other clusters", cleaning.Running, cleaning.Elsewhere))
	}
	return err
}
