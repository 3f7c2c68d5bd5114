// Package cli is the kafkalab program. Its commands read their flags, and leave the work to the internal packages.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"kafkalab/harness/internal/audit"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/bench"
	"kafkalab/harness/internal/chaos"
	"kafkalab/harness/internal/conform"
	"kafkalab/harness/internal/hunt"
	"kafkalab/harness/internal/run/catalogue"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
	"kafkalab/harness/lab"
)

// Main runs the program with these experiments as its catalogue, and exits.
// Call it first in main: workers are this same program, started again.
func Main(experiments ...*lab.Experiment) {
	if os.Getenv(workerproc.Variable) != "" {
		os.Exit(workerproc.Main(setup.Linked, slices.Concat(experiments, audit.Judged(), conform.Experiments)))
	}
	ctx := untilInterrupted()
	// Caught, so that `| head` cannot kill the lab before its cleanup. Children would inherit
	// an ignored signal, and it is no interrupt, as a broken socket raises it too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := catalogue.Catalogue(experiments).Validate()
	if err == nil {
		err = newRoot(experiments).ExecuteContext(ctx)
	}
	os.Exit(int(explainExit(err)))
}

// untilInterrupted ends at Ctrl-C, SIGTERM or a hang-up, unless nohup has the lab ignore that.
func untilInterrupted() context.Context {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the lab at once. The guard processes still clean up.
	context.AfterFunc(ctx, restore)
	if !signal.Ignored(syscall.SIGHUP) {
		// A terminal that closes sends two, its own and the shell's, and the second must not cut the clean-up short.
		hangUp := make(chan os.Signal, 1)
		signal.Notify(hangUp, syscall.SIGHUP)
		go func() { <-hangUp; restore() }()
	}
	return ctx
}

func newRoot(experiments catalogue.Catalogue) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "kafkalab",
		Short: "A chaos and benchmark lab for Kafka",
		Long: `kafkalab boots a real Apache Kafka cluster, and tests claims about it with real clients and real faults.

Exit status: 0 if everything passed or was skipped; 1 if a claim failed;
2 for bad usage, or if the lab broke; 3 if the result is inconclusive.`,
		Example: `  kafkalab run                  # the core suite, with both clients
  kafkalab explain group/kill   # what one experiment does`,
		Version:       setup.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	addGroup(root, "Experiments", newList(experiments), newExplain(experiments), newRun(experiments), newAudit(), newBench(), newChaos(), newHunt(), newConform())
	addGroup(root, "Clusters", newUp(), newStatus(), newDown(), newFault(), newProbe(experiments), newClean())
	addGroup(root, "Results", newCompare(), newMatrix(), newReport(), newVerify(slices.Concat(experiments, bench.Judged(), chaos.Judged(), hunt.Judged(), audit.Judged(), conform.Experiments)), newPrune())
	addGroup(root, "Keys", newPartition())
	root.AddCommand(newVersion())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		option.CompleteChoices(cmd)
		root.AddCommand(cmd)
	}
}

// note writes progress and logs, which never go to standard output.
func note(line string) { fmt.Fprintln(os.Stderr, text.Plain(line)) }

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
