package setup

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/setup/option"
)

// AddFlags lets flags fill the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.Repeat, "repeat", 1, "run everything `N` times, interleaved")
	flags.Int64Var(&o.Seed, "seed", 0, "seed the records' contents with `N` (default random)")
	o.Seed = rand.Int64N(1 << 31) // Afterwards, so that the help does not show it.
	flags.StringVar(&o.Out, "out", "", "the run folder, a new or empty `DIR` (default results/ID)")
	flags.Var(&o.MaxBytes, "max-bytes", "write at most this much, such as 500MB (default 5GB on someone else's cluster, else what the disk allows)")
	o.Target.AddFlags(flags)
	o.Prefix.AddFlag(flags)
}

// AddBundledFlags is for a command that boots a cluster.
func (t *TargetOptions) AddBundledFlags(flags *pflag.FlagSet) {
	option.AddChoice(flags, &t.Backend, "backend", "what runs the bundled cluster; kfake is not Apache Kafka", "auto", "jvm", "docker", "kfake")
	t.addText(flags, &t.Version, "kafka", "the Apache Kafka `VERSION` to boot (default "+cluster.DefaultVersion+")")
	t.addText(flags, &t.KafkaHome, "kafka-home", "take the jars from the unpacked Kafka download in `DIR`, not from Maven")
	t.addText(flags, &t.Image, "image", "boot the Docker image `REF` (default apache/kafka:VERSION)")
	option.AddChoice(flags, &t.Timers, "timers", "shorten Kafka's timeouts, or leave them as shipped", cluster.Fast, cluster.Stock)
	option.AddChoice(flags, &t.Topology, "topology", "run the controllers in the brokers, or one on its own", cluster.Combined, cluster.Split)
	flags.StringArrayVar(&t.BrokerSet, "broker-set", nil, "a broker setting, as `key=value`; may be repeated")
	t.addText(flags, &t.ClusterFile, "cluster", "boot any other broker, with the commands in this `FILE`")
	flags.Var(&t.Label, "label", "what reports call the target")
	t.Backend, t.Timers, t.Topology = "", "", "" // A default that is typed asks for a bundled cluster, and one that is not does not.
}

// AddFlags is for a command that works on any target.
func (t *TargetOptions) AddFlags(flags *pflag.FlagSet) {
	t.AddBundledFlags(flags)
	t.addText(flags, &t.Bootstrap, "bootstrap", "use someone else's cluster, at these comma-separated `HOSTS`")
	t.addText(flags, &t.Config, "config", "reach it as this Java or librdkafka properties `FILE` says")
	flags.StringArrayVarP(&t.ClientSet, "client-set", "X", nil, "a connection setting, as `key=value`, which wins over the file; may be repeated")
	t.addText(flags, &t.Faults, "faults", "let the lab kill, stop and pause its brokers, with the commands in this `FILE`")
}

func (t *TargetOptions) addText(flags *pflag.FlagSet, field *string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		if *field = text; text == "" {
			t.givenEmpty = append(t.givenEmpty, name)
		}
		return nil
	})
}

// Label is a target's name in reports.
type Label string

func (l *Label) String() string { return string(*l) }

// Type names the value in the help.
func (l *Label) Type() string { return "NAME" }

// Set reads the flag.
func (l *Label) Set(text string) error {
	*l = Label(strings.TrimSpace(text))
	if err := cluster.CheckLabel(string(*l)); err != nil {
		return fmt.Errorf("--label %w", err)
	}
	return nil
}

// Prefix starts the name of every topic and group.
type Prefix string

// AddFlag adds --topic-prefix.
func (p *Prefix) AddFlag(flags *pflag.FlagSet) {
	*p = env.DefaultPrefix
	flags.Var(p, "topic-prefix", "start the name of every topic and group with this")
}

// NewNames is for a command that makes topics without a run folder.
func (p *Prefix) NewNames() env.Names {
	return env.Names{Prefix: string(*p), Run: runfolder.NewID(time.Now())}
}

func (p *Prefix) String() string { return string(*p) }

// Type names the value in the help.
func (p *Prefix) Type() string { return "PREFIX" }

// Set reads the flag.
func (p *Prefix) Set(text string) error {
	*p = Prefix(text)
	return env.CheckPrefix(text)
}
