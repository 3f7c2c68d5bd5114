package setup

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/auto"
	"kafkalab/harness/internal/cluster/docker"
	"kafkalab/harness/internal/cluster/external"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/cluster/keeper"
	"kafkalab/harness/internal/cluster/kfake"
	"kafkalab/harness/internal/kafka/properties"
	"kafkalab/harness/internal/setup/option"
)

// The flags that name each kind of target.
var (
	bundledFlags  = []string{"backend", "kafka", "kafka-home", "image", "timers", "topology", "broker-set"}
	attachedFlags = []string{"bootstrap", "config", "client-set", "faults"}
)

// foreignFlags are those that a bundled backend could not honour.
var foreignFlags = map[string][]string{
	"jvm":    {"image"},
	"docker": {"kafka-home"},
	"kfake":  {"kafka", "kafka-home", "image", "topology"},
}

// TargetFlags chooses a cluster.
type TargetFlags struct {
	flags *pflag.FlagSet
	log   func(string)

	backend, version, kafkaHome, image string
	timers                             cluster.Timers
	topology                           cluster.Topology
	brokerSet                          []string
	// Optimised runs Java as in production.
	Optimised bool

	Bootstrap, Config, faults string
	clientSet                 []string
	// Defaults are connection settings that -X wins over.
	Defaults map[string]string

	secrets []secret.Text
}

// AddBundledFlags is for a command that boots a cluster.
func AddBundledFlags(cmd *cobra.Command, log func(string)) *TargetFlags {
	flags := cmd.Flags()
	t := &TargetFlags{flags: flags, log: log}
	option.AddChoice(cmd, &t.backend, "backend", "what runs the bundled cluster; kfake is not Apache Kafka", "auto", "jvm", "docker", "kfake")
	flags.StringVar(&t.version, "kafka", "", "the Apache Kafka `VERSION` to boot (default "+cluster.DefaultVersion+")")
	flags.StringVar(&t.kafkaHome, "kafka-home", "", "take the jars from the unpacked Kafka download in `DIR`, not from Maven")
	flags.StringVar(&t.image, "image", "", "boot the Docker image `REF` (default apache/kafka:VERSION)")
	option.AddChoice(cmd, &t.timers, "timers", "shorten Kafka's timeouts, or leave them as shipped", cluster.Fast, cluster.Stock)
	option.AddChoice(cmd, &t.topology, "topology", "run the controllers in the brokers, or one on its own", cluster.Combined, cluster.Split)
	flags.StringArrayVar(&t.brokerSet, "broker-set", nil, "a broker setting, as `key=value`; may be repeated")
	return t
}

// AddTargetFlags is for a command that works on any target.
func AddTargetFlags(cmd *cobra.Command, log func(string)) *TargetFlags {
	t, flags := AddBundledFlags(cmd, log), cmd.Flags()
	flags.StringVar(&t.Bootstrap, "bootstrap", "", "use someone else's cluster, at these comma-separated `HOSTS`")
	flags.StringVar(&t.Config, "config", "", "reach it as this Java or librdkafka properties `FILE` says")
	flags.StringArrayVarP(&t.clientSet, "client-set", "X", nil, "a connection setting, as `key=value`, which wins over the file; may be repeated")
	flags.StringVar(&t.faults, "faults", "", "let the lab kill, stop and pause its brokers, with the commands in this `FILE`")
	return t
}

// FirstGiven is the first of the flags that the user gave, as typed, or empty.
func (t *TargetFlags) FirstGiven(names []string) string {
	for _, name := range names {
		switch flag := t.flags.Lookup(name); {
		case flag == nil || !flag.Changed:
		case flag.Shorthand != "":
			return "-" + flag.Shorthand
		default:
			return "--" + name
		}
	}
	return ""
}

// Attached says whether the flags name someone else's cluster.
func (t *TargetFlags) Attached() bool { return t.FirstGiven(attachedFlags) != "" }

// Choose takes the cluster that is up, unless the flags name another target.
func (t *TargetFlags) Choose(ctx context.Context) (cluster.Backend, error) {
	bundled, attached := t.FirstGiven(bundledFlags), t.FirstGiven(attachedFlags)
	switch {
	case bundled != "" && attached != "":
		return nil, fmt.Errorf("%s is for a cluster that the lab boots, and %s for someone else's, which the lab never reconfigures; leave one of them out", bundled, attached)
	case attached != "":
		return t.attached()
	case bundled != "":
		return t.Bundled()
	}
	up, err := keeper.Connect(ctx)
	if errors.Is(err, keeper.ErrDown) {
		return t.Bundled()
	}
	if err != nil {
		return nil, err
	}
	t.log("using the cluster that is up")
	return up, nil
}

// Recipe is how the jvm backend would boot the bundled cluster.
func (t *TargetFlags) Recipe() (jvm.Options, error) {
	overrides, err := option.KeyValues("--broker-set", t.brokerSet)
	options := jvm.Options{Version: t.version, Timers: t.timers, Topology: t.topology, Overrides: overrides, Optimised: t.Optimised, Log: t.log}
	if err == nil && t.kafkaHome != "" {
		options.KafkaHome, err = filepath.Abs(t.kafkaHome)
	}
	return options, err
}

// Bundled is the backend that boots a cluster, whether or not one is up.
func (t *TargetFlags) Bundled() (cluster.Backend, error) {
	if flag := t.FirstGiven(foreignFlags[t.backend]); flag != "" {
		return nil, fmt.Errorf("%s does not apply to --backend %s; leave one of them out", flag, t.backend)
	}
	recipe, err := t.Recipe()
	if err != nil {
		return nil, err
	}
	onJava, overrides := jvm.New(recipe), recipe.Overrides
	onDocker := docker.New(docker.Options{
		Version: t.version, Image: t.image, Timers: t.timers, Topology: t.topology, Overrides: overrides, Log: t.log,
	})
	switch {
	case t.kafkaHome != "" && t.image != "":
		return nil, errors.New("--kafka-home is for the jvm backend, and --image for the docker one; leave one of them out")
	case t.backend == "kfake":
		return kfake.New(kfake.Options{Timers: t.timers, Overrides: overrides}), nil
	case t.backend == "jvm", t.kafkaHome != "":
		return onJava, nil
	case t.backend == "docker", t.image != "":
		return onDocker, nil
	default:
		return &auto.Backend{JVM: onJava, Docker: onDocker, Log: t.log}, nil
	}
}

func (t *TargetFlags) attached() (cluster.Backend, error) {
	settings, err := option.KeyValues("-X", t.clientSet)
	if err != nil {
		return nil, err
	}
	for name, value := range t.Defaults {
		if _, given := settings[name]; !given {
			settings[name] = value
		}
	}
	connection, ignored, err := properties.Load(properties.Sources{File: t.Config, Bootstrap: t.Bootstrap, Settings: settings})
	if err != nil {
		return nil, err
	}
	t.secrets = secretsOf(connection)
	if len(ignored) > 0 {
		t.log("ignoring these settings, which the connection does not use: " + strings.Join(ignored, ", "))
	}
	options := external.Options{Connection: connection}
	if t.flags.Changed("faults") {
		if options.Faults, err = external.ReadFaults(t.faults); err != nil {
			return nil, err
		}
	}
	return external.New(options), nil
}
