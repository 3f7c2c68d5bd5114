// Package kfake runs kfake, franz-go's own implementation of the protocol,
// inside the lab's process. It is a second target that needs nothing installed.
package kfake

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/internal/cluster"
)

const noFaults = "kfake's brokers are not processes that could be killed or paused; use --backend jvm or docker"

// understood are the settings that kfake acts on. It would accept any other,
// report it back and ignore it.
var understood = []string{
	"group.consumer.heartbeat.interval.ms", "group.consumer.session.timeout.ms", "group.max.session.timeout.ms",
	"group.max.size", "group.min.session.timeout.ms", "log.cleaner.backoff.ms", "message.max.bytes", "transaction.max.timeout.ms",
}

// Options is what the user chose.
type Options struct {
	Timers    cluster.Timers
	Overrides map[string]string
}

// Backend starts kfake clusters.
type Backend struct {
	options  Options
	settings map[string]string
}

// New returns a backend. Nothing is checked before Prepare.
func New(options Options) *Backend { return &Backend{options: options} }

// Prepare checks the settings.
func (b *Backend) Prepare(context.Context) (_ cluster.Target, err error) {
	if b.settings, err = settings(b.options); err != nil {
		return cluster.Target{}, err
	}
	return cluster.Target{
		Backend: "kfake", Product: "kfake (not Apache Kafka)", Version: version(), Timers: b.options.Timers,
		Settings: b.settings, Disposable: true, NoReplication: true, InProcess: true, NoFaults: noFaults,
	}, nil
}

func settings(options Options) (map[string]string, error) {
	for _, name := range slices.Sorted(maps.Keys(options.Overrides)) {
		if !slices.Contains(understood, name) {
			return nil, fmt.Errorf("--broker-set: kfake would ignore %s; use --backend jvm or docker, or one of %s", name, strings.Join(understood, ", "))
		}
		// kfake validates nothing, and panics on an interval of 0.
		if n, err := strconv.ParseInt(options.Overrides[name], 10, 32); err != nil || n < 1 {
			return nil, fmt.Errorf("--broker-set: %s must be a whole number from 1 to 2147483647, not %q", name, options.Overrides[name])
		}
	}
	all, err := cluster.Settings(options.Timers, options.Overrides)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(all, func(name, _ string) bool { return !slices.Contains(understood, name) })
	// Left alone, kfake cleans once an hour. This is Kafka's stock interval.
	chosen := map[string]string{"log.cleaner.backoff.ms": "15000"}
	maps.Copy(chosen, all)
	return chosen, nil
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "github.com/twmb/franz-go/pkg/kfake" {
				return module.Version
			}
		}
	}
	return "unknown"
}
