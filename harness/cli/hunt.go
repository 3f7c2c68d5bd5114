package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/chaos"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/hunt"
	"kafkalab/harness/internal/hunt/judge"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
	"kafkalab/harness/lab"
)

type huntFlags struct {
	launch
	hunt                                 *hunt.Hunt
	search                               hunt.Options
	workload, replay                     string
	clients, inject, topicSet, keepGoing []string
	acks                                 client.Acks
	idempotence                          string
	noShrink                             bool
}

const bothWorkloads = "both"

func newHunt() *cobra.Command {
	var f huntFlags
	cmd := &cobra.Command{
		Use:   "hunt",
		Short: "Search a broker and a client for anomalies, and shrink the faults that show one",
		Long: `Run rounds of random operations under random faults, and judge each from its history. At the first finding,
take out and shorten faults while it recurs, and write the smallest schedule as repro.yaml. See docs/guides/hunt.md.

It exits with 1 on a finding.`,
		Example: `  kafkalab hunt --client librdkafka --workload transactions
  kafkalab hunt --acks 1 --inject isolate,kill --duration 2m
  kafkalab hunt --replay results/ID/repro.yaml`,
		Args: takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.read(cmd); err != nil {
				return err
			}
			err := f.run(cmd.Context(), nil)
			if err == nil && f.hunt.StruckNothing() {
				return exitInconclusive
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.DurationVar(&f.search.Duration, "duration", 5*time.Minute, "begin no new round after this `TIME`")
	option.AddChoice(flags, &f.workload, "workload", "what the clients do", bothWorkloads, string(scenario.Queue), string(scenario.Transactions))
	flags.StringSliceVar(&f.inject, "inject", nil, "draw only these `faults` (default all that the target can have, and that safe settings survive)")
	option.Complete(cmd, "inject", kindNames())
	flags.StringSliceVar(&f.clients, "client", []string{driver.Franz}, "the client `libraries`, one for each round: "+setup.ClientForms)
	option.Complete(cmd, "client", setup.ClientNames)
	option.AddChoice(flags, &f.acks, "acks", "how many replicas must have a record", client.AcksAll, client.AcksLeader, client.AcksNone)
	option.AddChoice(flags, &f.idempotence, "idempotence", "whether producers are idempotent, where acks is all", "on", "off", "true", "false")
	flags.StringArrayVar(&f.topicSet, "topic-set", nil, "a topic setting, as `key=value`; may be repeated (default min.insync.replicas=2)")
	flags.DurationVar(&f.search.Shrink, "shrink-for", 4*time.Minute, "work on a finding for this `TIME` at most")
	flags.BoolVar(&f.noShrink, "no-shrink", false, "stop at the finding")
	flags.StringSliceVar(&f.keepGoing, "keep-going", nil, "search on after findings of these `kinds`, such as stuck; the status is still 1")
	flags.StringVar(&f.replay, "replay", "", "run the repro.yaml in this `FILE` again")
	f.addFlags(cmd)
	flags.Lookup("seed").Usage = "draw the rounds from `N` (default random)"
	flags.Lookup("topology").DefValue = string(cluster.Split)
	cobra.CheckErr(flags.MarkHidden("repeat"))
	f.Parallel, f.fit = 1, f.plan
	// Otherwise a killed member of a KIP-848 group would hold its partitions for 45 s.
	f.Target.BrokerDefaults = map[string]string{"group.consumer.min.session.timeout.ms": "1000"}
	return cmd
}

func kindNames() (names []string) {
	for _, kind := range hunt.Kinds() {
		names = append(names, kind.Name)
	}
	return names
}

func (f *huntFlags) read(cmd *cobra.Command) (err error) {
	changed := cmd.Flags().Changed
	switch {
	case changed("repeat"):
		return errors.New("a hunt takes no --repeat; raise --duration")
	case f.search.Duration < time.Second || f.search.Shrink < time.Second:
		return errors.New("--duration and --shrink-for must be at least 1s")
	case changed("replay"):
		err = f.readReplay(changed)
	default:
		err = f.readSearch(changed)
	}
	if err != nil {
		return err
	}
	f.search.Seed, f.search.Note = f.Seed, note
	if f.noShrink {
		f.search.Shrink = 0
	}
	names, err := f.ChooseClients(cmd.Context(), f.clients, f.dryRun)
	for _, name := range names {
		f.search.Clients = append(f.search.Clients, hunt.Client{Name: name, Typed: f.Typed(name)})
	}
	if err == nil && f.search.Replay {
		f.search.Round.Hunt.Client, f.search.Round.Seed = f.search.Clients[0].Typed, &f.Seed
	}
	return err
}

func (f *huntFlags) readSearch(changed func(string) bool) error {
	round, err := scenario.Read("", scenario.Overrides{})
	if err != nil {
		return err
	}
	off := f.idempotence == "off" || f.idempotence == "false"
	round.Hunt, round.Load.Producer.Acks, round.Load.Producer.NoIdempotence = &scenario.Hunt{Rounds: 1}, f.acks, off
	if round.Topic.Config, err = option.KeyValues("--topic-set", f.topicSet); err != nil {
		return err
	}
	f.search.Round, f.search.Workloads = round, []scenario.Workload{scenario.Workload(f.workload)}
	switch {
	case changed("inject") && (len(f.inject) == 0 || len(f.inject) > 1 && slices.Contains(f.inject, "none")):
		return errors.New("--inject takes some faults, or only the word none")
	case changed("idempotence") && !off && f.acks != client.AcksAll:
		return errors.New("idempotence needs --acks all; leave --idempotence out")
	case strings.Contains(strings.ToLower(round.Topic.Config["cleanup.policy"]), "compact"):
		return errors.New("--topic-set: a hunt follows every record, and compaction would remove some; leave cleanup.policy out")
	case f.workload == string(scenario.Transactions) && !round.Load.Idempotent():
		return errors.New("transactions need --acks all and idempotence; use --workload queue")
	case f.workload == bothWorkloads && round.Load.Idempotent():
		f.search.Workloads = []scenario.Workload{scenario.Queue, scenario.Transactions}
	case f.workload == bothWorkloads:
		f.search.Workloads = []scenario.Workload{scenario.Queue}
	}
	for _, typed := range f.keepGoing {
		kind, err := input.OneOf(strings.ReplaceAll(typed, "-", "_"), judge.Kinds)
		if err != nil {
			return fmt.Errorf("--keep-going %s: %w", typed, err)
		}
		f.search.KeepGoing = append(f.search.KeepGoing, kind)
	}
	if changed("inject") {
		f.search.Inject = []*faults.Kind{}
	}
	for _, typed := range f.inject {
		name, err := input.OneOf(strings.ReplaceAll(typed, "_", "-"), append(kindNames(), "none"))
		if err != nil {
			return fmt.Errorf("--inject %s: %w", typed, err)
		}
		if at := slices.Index(kindNames(), name); at >= 0 {
			f.search.Inject = append(f.search.Inject, hunt.Kinds()[at])
		}
	}
	return nil
}

// readReplay lets flags change the client, the seed and the target, to see whether those matter.
func (f *huntFlags) readReplay(changed func(string) bool) error {
	for _, name := range []string{"duration", "workload", "inject", "acks", "idempotence", "topic-set", "shrink-for", "keep-going"} {
		if changed(name) {
			return fmt.Errorf("--%s does not go with --replay, whose file has the round's settings; change them there", name)
		}
	}
	if f.replay == "" {
		return errors.New("--replay needs a file, such as results/ID/repro.yaml")
	}
	round, err := scenario.Read(f.replay, scenario.Overrides{})
	if err != nil {
		return err
	}
	about := round.Hunt
	switch {
	case about == nil:
		return fmt.Errorf("%s has no `hunt` key; run an ordinary scenario with `kafkalab chaos`", f.replay)
	case len(f.clients) > 1:
		return errors.New("a replay takes one --client")
	case !changed("client") && about.Client != "":
		f.clients = []string{about.Client}
	}
	if round.Seed != nil && !changed("seed") {
		f.Seed = *round.Seed
	}
	f.search.Round, f.search.Replay = round, true
	if t := &f.Target; !t.Attached() && !changed("cluster") && t.Backend != "kfake" {
		if about.Kafka == "" && !slices.ContainsFunc(setup.BundledFlags, changed) {
			note("the file names no Kafka, so this replay takes the default target; if it was found on another, add that one's flags")
		}
		if !changed("kafka-home") && !changed("image") {
			t.Version = cmp.Or(t.Version, about.Kafka)
		}
		t.Topology, t.Timers = cmp.Or(t.Topology, about.Topology), cmp.Or(t.Timers, about.Timers)
		for name, value := range about.BrokerSet {
			t.BrokerSet = slices.Insert(t.BrokerSet, 0, name+"="+value)
		}
	}
	return nil
}

func (f *huntFlags) plan(ctx context.Context, backend cluster.Backend, prepared cluster.Target) (_ []run.Job, err error) {
	// With the controller apart, a majority of the brokers can be lost while the cluster goes on electing.
	if f.Target.Topology == "" && slices.Contains(prepared.Topologies, cluster.Split) {
		prepared.Topologies, f.search.Topology = cluster.Split.First(), lab.Split
	}
	if f.search.Target, err = chaos.DescribeCluster(ctx, backend, prepared); err != nil {
		return nil, err
	}
	f.search.Round.Hide(f.Target.Secrets())
	about := f.search.Round.Hunt
	about.Kafka, about.Topology, about.Timers, about.BrokerSet = "", "", "", nil
	if prepared.Backend == "jvm" || prepared.Backend == "docker" {
		about.Topology, about.Timers = prepared.DefaultTopology(), prepared.Timers
		about.BrokerSet, _ = option.KeyValues("", f.Target.BrokerSet) // Choosing the backend has checked them.
		if cluster.CheckVersion(prepared.Version) == nil {
			about.Kafka = prepared.Version
		}
	}
	h, err := hunt.New(f.search)
	if err != nil {
		return nil, err
	}
	if f.dryRun {
		first := f.search.Round
		if !f.search.Replay {
			first = h.Draw(1)
		}
		text, err := first.Text(".", *first.Seed)
		if err != nil {
			return nil, err
		}
		fmt.Printf("# The first round. The table below is for each round.\n%s\n", text)
	}
	f.hunt = h
	f.addFiles, f.verdicts = h.Keep, func(*runfolder.Folder) error { return h.Summarise(os.Stdout) }
	f.summary = func(folder *runfolder.Folder) {
		if folder.Count(check.Fail) > 0 {
			fmt.Println("\nRepro:", folder.Path(hunt.ReproFile))
		}
	}
	return h.Jobs(), nil
}
