package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition"
	"kafkalab/harness/internal/partition/keyfile"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type partitionFlags struct {
	flags *pflag.FlagSet

	file, null, format string
	reading            keyfile.Options
	clients            []string
	partitions, to     int

	live   bool
	prefix setup.Prefix

	topic, maxRead string
	maxRecords     int64

	target setup.TargetOptions
}

func newPartition() *cobra.Command {
	f := partitionFlags{target: setup.TargetOptions{Log: note}}
	cmd := &cobra.Command{
		Use:   "partition [KEY...]",
		Short: "Show where keys land, with each client and after a repartition",
		Long: `Show each key's partition with each client, where the clients disagree and the setting that makes
them agree, the skew, and what a new partition count would move. This needs no broker.
Put -- before keys that start with a dash.

With --live, also send the keys through the real franz-go and librdkafka, and check the predictions.
With --topic, read an existing topic instead, and show which partitioners wrote it and which keys are split.

` + wordwrap.WrapString("Clients: "+strings.Join(partitioner.Names(partitioner.Clients), ", ")+".", 105),
		Example: `  kafkalab partition --partitions 12 order-17 order-18
  kafkalab partition --partitions 6 --to 8 --keys orders.csv --column customer_id
  kafkalab partition --partitions 12 --null NULL NULL ''    # the nil key, and the empty one
  kafkalab partition --partitions 12 --keys keys.txt --live
  kafkalab partition --topic orders --bootstrap broker-1:9092`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, keys []string) error { return f.run(cmd.Context(), keys) },
	}
	flags := cmd.Flags()
	f.flags, flags.SortFlags = flags, false
	flags.IntVar(&f.partitions, "partitions", 0, "the topic has `N` partitions")
	flags.IntVar(&f.to, "to", 0, "show what moves if it gets `M` partitions")
	flags.StringVar(&f.file, "keys", "", "read keys from `FILE`, one a line; - is standard input")
	flags.StringVar(&f.reading.Column, "column", "", "take them from the column `NAME` of a CSV, TSV or JSON Lines file")
	option.AddChoice(flags, &f.reading.Encoding, "encoding", "how the keys are written; integers are sent big-endian, as in Java", keyfile.Encodings...)
	flags.StringVar(&f.null, "null", "", "read a key that is spelled `WORD` as a nil key")
	flags.StringSliceVar(&f.clients, "clients", partitioner.Usual, "the `LIST` of clients to compare; with --topic, all by default")
	option.Complete(cmd, "clients", partitioner.Names(partitioner.Clients))
	option.AddChoice(flags, &f.format, "format", "csv has a row for each key; the others sum up", "table", "csv", "json")
	flags.BoolVar(&f.live, "live", false, "check the predictions on a broker, in a topic that is deleted afterwards")
	flags.StringVar(&f.topic, "topic", "", "examine the existing topic `NAME`, without writing or joining a group")
	flags.Int64Var(&f.maxRecords, "max-records", 200_000, "with --topic, read at most the newest `N` records")
	flags.StringVar(&f.maxRead, "max-read", "500MB", "with --topic, stop after fetching `SIZE`")
	f.target.AddFlags(flags)
	f.prefix.AddFlag(flags)
	return cmd
}

func (f *partitionFlags) run(ctx context.Context, keys []string) error {
	clients, err := partitioner.Find(f.clients...)
	if err != nil {
		return fmt.Errorf("--clients: %w", err)
	}
	if len(clients) == 0 {
		return errors.New("--clients is empty; name a client, or leave the flag out")
	}
	if err := f.refuseIdleFlags(keys); err != nil {
		return err
	}
	if f.flags.Changed("topic") {
		return f.examineTopic(ctx, clients)
	}
	switch {
	case !f.flags.Changed("partitions"):
		return errors.New("say how many partitions the topic has, with --partitions N")
	case f.partitions < 1 || f.partitions > partition.MostPartitions:
		return fmt.Errorf("--partitions must be from 1 to %d", partition.MostPartitions)
	case f.flags.Changed("to") && (f.to < 1 || f.to > partition.MostPartitions):
		return fmt.Errorf("--to must be from 1 to %d", partition.MostPartitions)
	case (f.file == "") == (len(keys) == 0):
		return errors.New("give keys either as arguments, or with --keys FILE (--keys - for standard input)")
	}
	if f.flags.Changed("null") {
		f.reading.Null = &f.null
	}
	return f.placeKeys(ctx, partition.Question{Clients: clients, Partitions: f.partitions, To: f.to}, keys)
}

// refuseIdleFlags keeps a flag from being ignored in silence.
func (f *partitionFlags) refuseIdleFlags(keys []string) error {
	topic := f.flags.Changed("topic")
	if topic && (len(keys) > 0 || f.format == "csv") {
		return errors.New("--topic takes its keys from the topic, and prints a table or JSON; leave out any keys and --format csv")
	}
	for _, rule := range []struct {
		applies bool
		flags   []string
		problem string
	}{
		{topic, []string{"partitions", "to", "keys", "column", "null", "live"}, "does not go with --topic, which reads the keys and the partition count from the topic"},
		{!topic, []string{"max-records", "max-read"}, "needs --topic"},
		{!topic && !f.live, slices.Concat(setup.BundledFlags, setup.AttachedFlags), "needs --live or --topic; without them no broker is used"},
		{!f.live, []string{"topic-prefix"}, "needs --live"},
		{f.file == "", []string{"column"}, "needs --keys FILE"},
	} {
		if i := slices.IndexFunc(rule.flags, f.flags.Changed); rule.applies && i >= 0 {
			return fmt.Errorf("--%s %s", rule.flags[i], rule.problem)
		}
	}
	return nil
}
