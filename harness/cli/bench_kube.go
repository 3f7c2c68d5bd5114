package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalab/harness/internal/bench"
	"kafkalab/harness/internal/bench/kube"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/external"
	"kafkalab/harness/internal/kafka/properties"
	"kafkalab/harness/internal/setup"
)

// kubeOnly are the flags that mean nothing without --kube.
var kubeOnly = []string{"workers", "worker-image", "worker-cpu", "worker-memory", "worker-pod", "kubeconfig", "context", "namespace", "start-timeout", "job-deadline"}

// kubeFlags is how bench sends its load from pods.
type kubeFlags struct {
	on          bool
	options     kube.Options
	distributed bench.Distributed
}

func (k *kubeFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&k.on, "kube", false, "send the load from the pods of a Kubernetes Job; --dry-run prints its manifests")
	flags.StringVar(&k.options.Image, "worker-image", "", "the pods' image, a `REF` to one built from kafkalab's Dockerfile")
	flags.StringVar(&k.options.CPU, "worker-cpu", "1", "the `CORES` that each pod requests")
	flags.StringVar(&k.options.Memory, "worker-memory", "512Mi", "the `MEMORY` that each pod requests")
	flags.StringVar(&k.options.PodFile, "worker-pod", "", "lay this YAML `FILE` over the pods' template, for tolerations, pull secrets and the like")
	flags.StringVar(&k.options.Kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default as for kubectl)")
	flags.StringVar(&k.options.Context, "context", "", "the kubeconfig's context, by `NAME` (default the current one)")
	flags.StringVarP(&k.options.Namespace, "namespace", "n", "", "the Job's namespace, by `NAME` (default the context's)")
	flags.DurationVar(&k.distributed.StartTimeout, "start-timeout", 5*time.Minute, "wait this `TIME` for every pod to be scheduled and connect")
	flags.DurationVar(&k.distributed.Deadline, "job-deadline", 0, "have Kubernetes end a Job after this `TIME` (default well beyond the load's length)")
	cmd.AddCommand(newBenchWorker())
}

// check is for what the flags alone can tell.
func (k *kubeFlags) check(flags *pflag.FlagSet, attached bool) error {
	switch given := slices.IndexFunc(kubeOnly, flags.Changed); {
	case !k.on && given >= 0:
		return fmt.Errorf("%s is for a load that pods send; add --kube, or leave it out", strings.Replace("--"+kubeOnly[given], "--namespace", "-n", 1))
	case !k.on:
		return nil
	case k.options.Image == "" || !flags.Changed("workers"):
		return errors.New("--kube needs --workers N, and --worker-image REF: an image that is built from kafkalab's Dockerfile, and that the nodes can pull")
	case !attached:
		return errors.New("pods cannot reach a bundled cluster, which listens only on this machine's loopback; give --kube a cluster that they can reach, with --bootstrap or --config")
	case k.distributed.StartTimeout <= 0 || k.distributed.Deadline < 0:
		return errors.New("--start-timeout and --job-deadline must be above zero, such as 10m")
	default:
		return nil
	}
}

func (k *kubeFlags) open() (*kube.Cluster, error) {
	k.options.Args, k.options.Note = []string{"bench", workerCommand}, note
	return kube.New(k.options)
}

func (f *benchFlags) runOnKube(ctx context.Context, cells []bench.Cell) error {
	pods, err := f.kube.open()
	if err != nil {
		return err
	}
	// A file may be a pipe, which can be read only once. Its addresses, and the brokers' own, are checked where it is read:
	// by a dry run, and with each trial.
	if named, _, err := properties.Load(properties.Sources{Bootstrap: f.Target.Bootstrap}); err == nil {
		if err := pods.CanReach(named.Bootstrap...); err != nil {
			return err
		}
	}
	distributed := &f.kube.distributed
	distributed.Launcher, distributed.Version = pods, setup.Version()
	if f.dryRun {
		return f.showManifests(ctx, pods, cells)
	}
	if err := pods.Connect(); err != nil {
		return err
	}
	if err := pods.Check(ctx, distributed.Job(cells[0].Workload)); err != nil {
		return err
	}
	return f.run(ctx, distributed.Jobs(cells, f.Repeat))
}

// showManifests keeps standard output for the YAML.
func (f *benchFlags) showManifests(ctx context.Context, pods *kube.Cluster, cells []bench.Cell) error {
	backend, err := f.Target.Choose(ctx)
	if err != nil {
		return err
	}
	if named, attached := backend.(*external.Backend); attached {
		if err := pods.CanReach(named.Bootstrap()...); err != nil {
			return err
		}
	}
	for _, cell := range cells {
		manifests, err := pods.Manifests(f.kube.distributed.Job(cell.Workload))
		if err == nil {
			_, err = fmt.Print(manifests)
		}
		if err != nil {
			return err
		}
	}
	return f.showPlan(os.Stderr, cluster.Target{Attached: true}, f.kube.distributed.Jobs(cells, f.Repeat))
}

const workerCommand = "worker"

// newBenchWorker is what each pod runs.
func newBenchWorker() *cobra.Command {
	return &cobra.Command{
		Use:    workerCommand + " ORDERS",
		Short:  "Send one pod's share of a load, for bench --kube",
		Hidden: true,
		Args:   takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			index, err := strconv.Atoi(os.Getenv(kube.IndexVariable))
			if err != nil {
				return fmt.Errorf("%s is not set to a number; this command is for the pods that `kafkalab bench --kube` starts", kube.IndexVariable)
			}
			orders, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			return bench.Worker{Index: index, Version: setup.Version(), Engine: setup.WorkerEngine, Out: os.Stdout}.Run(cmd.Context(), orders)
		},
	}
}
