package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/keeper"
	"kafkalab/harness/internal/faults"
)

func newFault() *cobra.Command {
	var known []cluster.Action
	help := "Act on one node of the cluster that is up.\n"
	for _, kind := range faults.All {
		if kind.Help != "" {
			known = append(slices.DeleteFunc(known, func(a cluster.Action) bool { return a == kind.Undo }), kind.Action, kind.Undo)
			help += fmt.Sprintf("%s is %s; %s undoes it.\n", kind.Action, kind.Help, kind.Undo)
		}
	}
	actions := input.Words(known)
	return &cobra.Command{
		Use:   "fault " + strings.Join(actions, "|") + " NODE",
		Short: "Kill, stop, pause or heal a node of the cluster that is up",
		Long:  help + "heal undoes whatever was done.",
		Example: `  kafkalab fault kill 2
  kafkalab fault heal 2`,
		Args: takes(2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return []string{"1", "2", "3"}, cobra.ShellCompDirectiveNoFileComp
			}
			return actions, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			action, err := input.OneOf(args[0], known)
			if err != nil {
				return err
			}
			node, err := strconv.ParseInt(args[1], 10, 32)
			if err != nil {
				return fmt.Errorf("%q is not a node's number; `kafkalab status` lists them", args[1])
			}
			up, err := keeper.Connect(cmd.Context())
			if err != nil {
				return err
			}
			defer up.Close()
			if err := up.DoByHand(cmd.Context(), action, int32(node)); err != nil {
				return err
			}
			if up.Status.Nodes, err = up.Nodes(cmd.Context()); err != nil {
				return err
			}
			return printStatus(up.Status)
		},
	}
}
