package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"kafkalab/harness/internal/bench"
	"kafkalab/harness/internal/bench/brokers"
	"kafkalab/harness/internal/bench/omb"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/setup"
	"kafkalab/harness/internal/setup/option"
)

type benchFlags struct {
	launch
	values           map[string]*string
	topicSet, goals  []string
	findMax          bool
	workload, driver string
	samples, metrics string
	warming          time.Duration
	watch            bench.Watch
	kube             kubeFlags
}

func newBench() *cobra.Command {
	f := benchFlags{values: map[string]*string{}}
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure throughput and latency",
		Long: `Offer a load, measure latency from when each record was due, and account for every record.

A comma list sweeps a setting, and several lists give every combination. The result is a run
folder, as from "kafkalab run". A record that fails or is lost makes the exit status 1.`,
		Example: `  kafkalab bench --rate 50k --size 1KB
  kafkalab bench --rate 20k --linger 0,5ms,50ms --acks 1,all --repeat 3
  kafkalab bench --client franz-go,librdkafka --bootstrap localhost:9092 --records 1M
  kafkalab bench --find-max --slo p99=20ms
  kafkalab bench --workload 1-topic-16-partitions-1kb.yaml --driver kafka-throughput.yaml
  kafkalab bench --kube --workers 8 --worker-image registry.example.com/kafkalab:1 --config client.properties --rate 2M`,
		Args: takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(f.Check(), f.kube.check(cmd.Flags(), f.Target.Attached())); err != nil {
				return err
			}
			request, err := f.request(cmd)
			if err != nil {
				return err
			}
			cells, err := request.Cells()
			if err != nil {
				return err
			}
			if f.dryRun && slices.ContainsFunc(cells, func(c bench.Cell) bool { return c.Unbounded() }) {
				note("How much this writes depends on the cluster's speed: more than is shown, up to --max-bytes. Each trial of a search has new topics.")
			}
			return f.runCells(cmd.Context(), cells)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, s := range bench.Settings {
		f.values[s.Name] = flags.String(s.Name, s.Default, s.Usage)
	}
	option.Complete(cmd, "client", append(slices.Sorted(maps.Keys(setup.Engines)), driver.Java))
	flags.StringArrayVar(&f.topicSet, "topic-set", nil, "a topic setting, as `key=value`; may be repeated")
	flags.StringVar(&f.samples, "samples", "", "send your own values: a `FILE` with one on each line, or a folder with one in each file")
	flags.DurationVar(&f.warming, "warm-brokers", bench.MostWarming, "warm a cluster that the lab boots until it is steady, for this `TIME` at most")
	flags.StringVar(&f.metrics, "metrics", "", "serve the live figures to Prometheus, at `HOST:PORT`")
	flags.StringSliceVar(&f.watch.BrokerMetrics, "broker-metrics", nil, "take the brokers' CPU, memory, disk and GC from these Prometheus `URLS`")
	flags.BoolVar(&f.findMax, "find-max", false, "find the highest rate that holds --slo with a steady backlog, starting from --rate")
	flags.StringSliceVar(&f.goals, "slo", nil, "fail above this latency `GOAL`, such as p99=20ms, or e2e_p99.9=1s for just that latency")
	flags.StringVar(&f.workload, "workload", "", "take the settings from this OpenMessaging Benchmark workload `FILE`; flags win over it")
	flags.StringVar(&f.driver, "driver", "", "and from this driver `FILE`")
	f.kube.addFlags(cmd)
	f.addFlags(cmd)
	f.Target.Optimised, f.Parallel = true, 1
	f.summary = func(folder *runfolder.Folder) { bench.Summarise(os.Stdout, folder.Results) }
	return cmd
}

func (f *benchFlags) runCells(ctx context.Context, cells []bench.Cell) error {
	for _, address := range f.watch.BrokerMetrics {
		if err := brokers.CheckEndpoint(address); err != nil {
			return fmt.Errorf("--broker-metrics: %w", err)
		}
	}
	if f.metrics != "" && !f.dryRun {
		stop, err := f.watch.Serve(f.metrics)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		defer stop()
	}
	if !f.kube.on {
		var names []string
		for _, cell := range cells {
			names = append(names, cell.Client)
		}
		engines, err := f.ChooseEngines(ctx, names, f.dryRun)
		if err != nil {
			return err
		}
		return f.run(ctx, bench.Jobs(cells, f.Repeat, engines, f.warming, &f.watch))
	}
	if slices.ContainsFunc(cells, func(c bench.Cell) bool { return c.Group != "" }) {
		note("With --kube each pod keeps its own partitions, so its consumers commit without joining the group.")
	}
	f.kube.distributed.Watch = &f.watch
	return f.runOnKube(ctx, cells)
}

// takeSamples lets them replace a workload file's values, but no flag's.
func (f *benchFlags) takeSamples(request *bench.Request, changed func(string) bool) (err error) {
	if !changed("samples") {
		return nil
	}
	if slices.ContainsFunc([]string{"size", "random", "pool"}, changed) {
		return errors.New("--samples decides the values; leave --size, --random and --pool out")
	}
	if request.Samples, err = bench.ReadSamples(f.samples); err != nil {
		return fmt.Errorf("--samples %s: %w", f.samples, err)
	}
	request.Payload = nil
	sizes := func(a, b []byte) int { return len(a) - len(b) }
	note(fmt.Sprintf("%s has %s, of %d to %d bytes", f.samples, english.Plural(len(request.Samples), "record", ""), len(slices.MinFunc(request.Samples, sizes)), len(slices.MaxFunc(request.Samples, sizes))))
	const largestOrders = 700_000 // A Secret holds 1 MiB, and they go there in base64.
	if f.kube.on && len(slices.Concat(request.Samples...))+4*len(request.Samples) > largestOrders {
		return errors.New("--samples: with --kube they travel in a Secret, which has room for 700 kB; give fewer")
	}
	return nil
}

// request lays the flags over the files.
func (f *benchFlags) request(cmd *cobra.Command) (bench.Request, error) {
	changed := cmd.Flags().Changed
	files, err := omb.Read(f.workload, f.driver, changed("rate") && !f.findMax)
	if err != nil {
		return bench.Request{}, err
	}
	request, typed := files.Request, map[string]string{}
	for name, text := range f.values {
		if changed(name) {
			typed[name] = *text
		}
	}
	request.Override(typed)
	request.FindMax = request.FindMax || f.findMax
	errSamples := f.takeSamples(&request, changed)
	topicSettings, errTopic := option.KeyValues("--topic-set", f.topicSet)
	maps.Copy(request.TopicSettings, topicSettings)
	if request.Goals, err = bench.ParseGoals(f.goals); err != nil {
		err = fmt.Errorf("--slo: %w", err)
	}

	if f.Target.Bootstrap != "" && f.Target.Config == "" {
		f.Target.Defaults = files.Connection
	} else {
		for _, name := range slices.Sorted(maps.Keys(files.Connection)) {
			files.Unhonoured = append(files.Unhonoured, f.driver+": commonConfig: "+name+": it applies only with --bootstrap, and without --config")
		}
	}
	if files.WarmUpDefault != "" && !changed("warmup") {
		note(files.WarmUpDefault)
	}
	for _, field := range files.Unhonoured {
		note("not honoured: " + field)
	}
	return request, errors.Join(err, errTopic, errSamples)
}
