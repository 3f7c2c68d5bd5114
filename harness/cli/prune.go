package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/setup/option"
)

func newPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune [DIR]",
		Short: "Delete old run folders",
		Long: `Delete the old run folders in DIR (default results), with all that they hold.
With both --older-than and --keep, a run goes only if both let it.

It never deletes a baseline, a run in progress, a folder that is not a run, or anything behind a symbolic link.`,
		Example: `  kafkalab prune --older-than 30d --dry-run
  kafkalab prune --older-than 2w --keep 10`,
		Args:              takesBetween(0, 1),
		ValidArgsFunction: completeFolders,
	}
	var olderThan option.Age
	flags := cmd.Flags()
	flags.Var(&olderThan, "older-than", "delete the runs that started longer ago than this, such as 12h, 30d or 2w")
	keep := flags.Int("keep", 0, "keep the newest `N` runs")
	dryRun := flags.Bool("dry-run", false, "show what would be deleted, and delete nothing")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case !flags.Changed("older-than") && !flags.Changed("keep"):
			return errors.New("say which runs to delete, with --older-than 30d, --keep 10, or both")
		case *keep < 0:
			return errors.New("--keep must be 0 or more")
		}
		retention := runfolder.Retention{Newest: *keep, Since: time.Now().Add(-time.Duration(olderThan))}
		return prune(append(args, "results")[0], retention, *dryRun)
	}
	return cmd
}

func prune(dir string, retention runfolder.Retention, dryRun bool) error {
	expired, kept, err := runfolder.Expired(dir, retention)
	if err != nil {
		return err
	}
	verb, deleted, freed := "deleted", 0, int64(0)
	if dryRun {
		verb = "would delete"
	}
	for _, run := range expired {
		if run.Spared == "" && !dryRun {
			if failure := run.Remove(); failure != nil {
				err, run.Spared = errors.Join(err, failure), "it cannot be deleted"
			}
		}
		if run.Spared != "" {
			kept++
			fmt.Println(text.Plain(fmt.Sprintf("kept %s: %s", run.Dir, run.Spared)))
			continue
		}
		deleted, freed = deleted+1, freed+run.Bytes
		fmt.Printf("%s %s (%s, %s)\n", verb, text.Plain(run.Dir), run.Started.Format(time.DateOnly), humanize.Bytes(uint64(run.Bytes)))
	}
	fmt.Printf("%s %d of %d runs, %s\n", verb, deleted, deleted+kept, humanize.Bytes(uint64(freed)))
	return err
}
