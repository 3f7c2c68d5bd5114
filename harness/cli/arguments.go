package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/evidence/runfolder"
)

var completeFolders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

var takesSome = takesBetween(1, math.MaxInt)

func takes(n int) cobra.PositionalArgs { return takesBetween(n, n) }

// takesBetween checks the number of arguments, and answers a wrong one with the usage line.
func takesBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; use: %s", cmd.UseLine())
		}
		return nil
	}
}

func openRuns(dirs []string) (runs []*runfolder.Folder, _ error) {
	for _, dir := range dirs {
		run, err := runfolder.Open(dir)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}
