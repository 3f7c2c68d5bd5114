package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/keeper"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

func newUp() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Boot a cluster that stays up until `down`",
		Long:  "Boot a cluster that outlives this command. While it is up, the other commands use it unless they are given another target.",
		Example: `  kafkalab up
  kafkalab up --timers stock --topology split
  kafkalab up --cluster examples/clusters/kfake.yaml`,
		Args: takes(0),
	}
	target := setup.TargetOptions{Log: note}
	target.AddBundledFlags(cmd.Flags())
	noProxy := cmd.Flags().Bool("no-proxy", false, "leave the lab's proxy out of the path: speed can then be measured here, but no node isolated, its power cut or its disk filled")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		backend, err := target.Bundled()
		if err != nil {
			return err
		}
		if keeper.IsKeeper() {
			recipe, _ := target.Recipe() // Bundled has checked it.
			return keeper.Serve(cmd.Context(), keeper.Plan{Backend: backend, Recipe: recipe, Label: string(target.Label), NoProxy: *noProxy}, keeper.Detach)
		}
		up, err := keeper.Launch(cmd.Context(), os.Stderr)
		if errors.Is(err, keeper.ErrLaunch) {
			return exitBroken
		}
		if err != nil {
			return err
		}
		defer up.Close()
		return printStatus(up.Status)
	}
	return cmd
}

func newStatus() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the cluster that is up",
		Example: `  kafkalab status
  kafkalab status --format json | jq -r .bootstrap`,
		Args: takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			up, err := keeper.Connect(cmd.Context())
			switch {
			case errors.Is(err, keeper.ErrDown) && format == "json":
				return printJSON(map[string]any{"up": false, "nodes": []cluster.Node{}})
			case errors.Is(err, keeper.ErrDown):
				fmt.Println(err)
				return nil
			case err != nil:
				return err
			}
			defer up.Close()
			if format == "json" {
				return printJSON(map[string]any{"up": true, "bootstrap": bootstrapOf(up.Status), "target": up.Status.Target, "nodes": up.Status.Nodes})
			}
			return printStatus(up.Status)
		},
	}
	option.AddChoice(cmd.Flags(), &format, "format", "how to print the status", "table", "json")
	return cmd
}

func bootstrapOf(status keeper.Status) string { return strings.Join(status.Connection.Bootstrap, ",") }

func printStatus(status keeper.Status) error {
	fmt.Printf("%s is up\nbootstrap: %s\n\n", status.Target, bootstrapOf(status))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tROLES\tSTATE\tADDRESS")
	for _, n := range status.Nodes {
		if n.Version != "" && n.Version != status.Target.Version {
			n.State += cluster.State(" (" + n.Version + ")")
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", n.ID, n.Roles(), n.State, n.Address)
	}
	return table.Flush()
}

func newDown() *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Stop the cluster that is up, and delete its data",
		Example: "  kafkalab down",
		Args:    takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			up, err := keeper.Connect(cmd.Context())
			if errors.Is(err, keeper.ErrDown) {
				fmt.Println("no cluster is up")
				return nil
			}
			if err != nil {
				return err
			}
			defer up.Close()
			if err := up.Down(cmd.Context()); err != nil {
				return err
			}
			fmt.Println("the cluster is down")
			return nil
		},
	}
}
