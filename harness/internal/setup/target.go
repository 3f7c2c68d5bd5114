package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/auto"
	"kafkalab/harness/internal/cluster/clusterfile"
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
	BundledFlags  = []string{"cluster", "backend", "kafka", "kafka-home", "image", "timers", "topology", "broker-set"}
	AttachedFlags = []string{"bootstrap", "config", "client-set", "faults"}
)

// foreignFlags are those that a bundled backend could not honour.
var foreignFlags = map[string][]string{
	"jvm":    {"image"},
	"docker": {"kafka-home"},
	"kfake":  {"kafka", "kafka-home", "image", "topology"},
}

// TargetOptions chooses a cluster. A field that is zero was not given.
type TargetOptions struct {
	// Log is told what the user should know meanwhile.
	Log func(string)

	// Label is what reports call the target, whichever it is.
	Label Label

	ClusterFile                        string
	Backend, Version, KafkaHome, Image string
	Timers                             cluster.Timers
	Topology                           cluster.Topology
	BrokerSet                          []string
	// BrokerDefaults are settings for a bundled Apache Kafka, which BrokerSet wins over. They do not ask for one.
	BrokerDefaults map[string]string
	// Optimised runs Java as in production.
	Optimised bool

	Bootstrap, Config, Faults string
	ClientSet                 []string
	// Defaults are connection settings that ClientSet wins over.
	Defaults map[string]string

	// givenEmpty are flags that count as given, so that --bootstrap "$UNSET" never runs on another cluster.
	givenEmpty []string
	secrets    []secret.Text
}

// firstGiven is the first of some flags that was given, as it is typed, or empty.
func (t *TargetOptions) firstGiven(names ...string) string {
	lengths := map[string]int{
		"cluster": len(t.ClusterFile), "backend": len(t.Backend), "kafka": len(t.Version), "kafka-home": len(t.KafkaHome), "image": len(t.Image),
		"timers": len(t.Timers), "topology": len(t.Topology), "broker-set": len(t.BrokerSet),
		"bootstrap": len(t.Bootstrap), "config": len(t.Config), "client-set": len(t.ClientSet), "faults": len(t.Faults),
	}
	for _, name := range names {
		if lengths[name] > 0 || slices.Contains(t.givenEmpty, name) {
			return strings.Replace("--"+name, "--client-set", "-X", 1)
		}
	}
	return ""
}

// Secrets are those of the chosen cluster's login, which a user's own program may share.
func (t *TargetOptions) Secrets() []secret.Text { return t.secrets }

// Attached says whether the options name someone else's cluster.
func (t *TargetOptions) Attached() bool { return t.firstGiven(AttachedFlags...) != "" }

// Choose takes the cluster that is up, unless the options name another target.
func (t *TargetOptions) Choose(ctx context.Context) (cluster.Backend, error) {
	bundled, attached := t.firstGiven(BundledFlags...), t.firstGiven(AttachedFlags...)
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
	t.Log("using the cluster that is up")
	return up, nil
}

// Labelled gives a target the user's label. Without one, a cluster that is up keeps its own.
func (t *TargetOptions) Labelled(target cluster.Target) cluster.Target {
	target.Label = cmp.Or(string(t.Label), target.Label)
	return target
}

// Recipe is how to boot more clusters like Bundled's.
func (t *TargetOptions) Recipe() (recipe keeper.Recipe, err error) {
	if t.ClusterFile != "" {
		recipe.ClusterFile, err = filepath.Abs(t.ClusterFile)
	} else {
		recipe.JVM, err = t.jvmOptions()
	}
	return recipe, err
}

func (t *TargetOptions) jvmOptions() (jvm.Options, error) {
	overrides, err := option.KeyValues("--broker-set", t.BrokerSet)
	if err != nil {
		return jvm.Options{}, err
	}
	if t.Backend != "kfake" {
		addDefaults(overrides, t.BrokerDefaults)
	}
	options := jvm.Options{Version: t.Version, Timers: cmp.Or(t.Timers, cluster.Fast), Topology: cmp.Or(t.Topology, cluster.Combined), Overrides: overrides, Optimised: t.Optimised, Log: t.Log}
	if t.KafkaHome != "" {
		options.KafkaHome, err = filepath.Abs(t.KafkaHome)
	}
	return options, err
}

func addDefaults(settings, defaults map[string]string) {
	for name, value := range defaults {
		if _, given := settings[name]; !given {
			settings[name] = value
		}
	}
}

// Bundled is the backend that boots a cluster, whether or not one is up.
func (t *TargetOptions) Bundled() (cluster.Backend, error) {
	if t.firstGiven("cluster") != "" {
		return t.fromFile()
	}
	if flag := t.firstGiven(foreignFlags[t.Backend]...); flag != "" {
		return nil, fmt.Errorf("%s does not apply to --backend %s; leave one of them out", flag, t.Backend)
	}
	options, err := t.jvmOptions()
	if err != nil {
		return nil, err
	}
	onJava := jvm.New(options)
	onDocker := docker.New(docker.Options{
		Version: t.Version, Image: t.Image, Timers: options.Timers, Topology: options.Topology, Overrides: options.Overrides, Log: t.Log,
	})
	switch {
	case t.KafkaHome != "" && t.Image != "":
		return nil, errors.New("--kafka-home is for the jvm backend, and --image for the docker one; leave one of them out")
	case t.Backend == "kfake":
		return kfake.New(kfake.Options{Timers: options.Timers, Overrides: options.Overrides}), nil
	case t.Backend == "jvm", t.KafkaHome != "":
		return onJava, nil
	case t.Backend == "docker", t.Image != "":
		return onDocker, nil
	default:
		return &auto.Backend{JVM: onJava, Docker: onDocker, Log: t.Log}, nil
	}
}

func (t *TargetOptions) fromFile() (cluster.Backend, error) {
	if flag := t.firstGiven(BundledFlags[1:]...); flag != "" {
		return nil, fmt.Errorf("%s does not apply to --cluster, whose file alone says how the brokers run; leave one of them out", flag)
	}
	file, err := clusterfile.Read(t.ClusterFile)
	if err != nil {
		return nil, err
	}
	return clusterfile.New(file, t.Log), nil
}

func (t *TargetOptions) attached() (cluster.Backend, error) {
	settings, err := option.KeyValues("-X", t.ClientSet)
	if err != nil {
		return nil, err
	}
	addDefaults(settings, t.Defaults)
	connection, ignored, err := properties.Load(properties.Sources{File: t.Config, Bootstrap: t.Bootstrap, Settings: settings})
	if err != nil {
		return nil, err
	}
	t.secrets = connection.Secrets()
	if len(ignored) > 0 {
		t.Log("ignoring these settings, which the connection does not use: " + strings.Join(ignored, ", "))
	}
	options := external.Options{Connection: connection}
	if t.firstGiven("faults") != "" {
		if options.Faults, err = external.ReadFaults(t.Faults); err != nil {
			return nil, err
		}
	}
	return external.New(options), nil
}
