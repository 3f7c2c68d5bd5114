package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/keeper"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/lab"
)

func newFault() *cobra.Command {
	var known, undoing []cluster.Action
	help := "Act on one node of the cluster that is up.\n"
	for _, kind := range faults.All {
		if kind.Help == "" {
			continue
		}
		known, help = append(known, kind.Action), help+fmt.Sprintf("\n  %-14s%s", kind.Action, kind.Help)
		if kind.Undo != "" {
			help += fmt.Sprintf("; %s undoes it", kind.Undo)
		}
		if kind.Undo != "" && !slices.Contains(undoing, kind.Undo) {
			undoing = append(undoing, kind.Undo)
		}
	}
	known = append(known, undoing...)
	order := cluster.Order{Node: -1}
	cmd := &cobra.Command{
		Use:   "fault ACTION [NODE]",
		Short: "Kill, stop, pause or heal a node of the cluster that is up",
		Long:  help + "\n\nheal also does what start and resume do.",
		Example: `  kafkalab fault kill 2
  kafkalab fault heal 2
  kafkalab fault skew-clock 2 --by 2h
  kafkalab fault upgrade 1 --to ` + cluster.DefaultVersion,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && namesNoNode(cluster.Action(args[0])) {
				return takes(1)(cmd, args)
			}
			return takes(2)(cmd, args)
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return []string{"1", "2", "3"}, cobra.ShellCompDirectiveNoFileComp
			}
			return input.Words(known), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if order.Action, err = input.OneOf(args[0], known); err != nil {
				return err
			}
			if len(args) > 1 {
				node, err := strconv.ParseInt(args[1], 10, 32)
				if err != nil {
					return fmt.Errorf("%q is not a node's number; `kafkalab status` lists them", args[1])
				}
				order.Node = int32(node)
			}
			switch {
			case (order.Action == cluster.SkewClock) != (order.By != 0):
				return errors.New("skew-clock needs --by, such as --by 2h, and no other action takes it")
			case (order.Action == cluster.Upgrade) != (order.Version != ""):
				return fmt.Errorf("upgrade needs --to, such as --to %s, and no other action takes it", cluster.DefaultVersion)
			case !cmd.Flags().Changed("seed"):
				order.Seed = rand.Int64()
			}
			return faultByHand(cmd.Context(), order)
		},
	}
	cmd.Flags().DurationVar(&order.By, "by", 0, "for skew-clock: the `TIME` that the clock goes ahead or, if negative, back")
	cmd.Flags().StringVar(&order.Version, "to", "", "for upgrade: the Apache Kafka `VERSION` to restart on")
	cmd.Flags().Int64Var(&order.Seed, "seed", 0, "for power-cut and corrupt-log: choose where with `N` (default random)")
	return cmd
}

func namesNoNode(action cluster.Action) bool {
	return action == cluster.AddBroker || action == cluster.Finalize
}

func faultByHand(ctx context.Context, order cluster.Order) error {
	up, err := keeper.Connect(ctx)
	if err != nil {
		return err
	}
	defer up.Close()
	if kind := faults.Named(lab.Fault(order.Action)); order.Action.Alters() && kind.Lacks(up.Status.Target) != "" {
		return fmt.Errorf("cannot %s: %s", kind.Does, kind.Lacks(up.Status.Target))
	}
	outcome, err := up.DoByHand(ctx, order)
	if err != nil {
		return err
	}
	if outcome.Text != "" {
		note(fmt.Sprintf("node %d %s", outcome.Node, outcome.Text))
	}
	if err := up.Refresh(ctx); err != nil {
		return err
	}
	return printStatus(up.Status)
}
