package broker

import (
	"errors"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// Feature is the level of one of the cluster's features, such as "group.version". Zero is off.
func Feature(t *lab.T, name string) int { return int(attempt.Env(t).Features[name]) }

// APIVersion is the newest version that the cluster has of the API with that key, or -1.
func APIVersion(t *lab.T, key int16) int {
	for _, api := range attempt.Env(t).APIs {
		if api.Key == key {
			return int(api.Max)
		}
	}
	return -1
}

// Racks gives the rack of each broker that has one, by its id.
func Racks(t *lab.T) map[int32]string {
	racks := map[int32]string{}
	for _, b := range attempt.Env(t).Brokers {
		if b.Rack != "" {
			racks[b.ID] = b.Rack
		}
	}
	return racks
}

// IDs lists the brokers in order: those that the run found, and those that a fault has added and none has removed.
func IDs(t *lab.T) []int32 { return attempt.Env(t).BrokerIDs() }

// Version is the run's Kafka, such as "4.1.2".
func Version(t *lab.T) string { return attempt.Env(t).Target.Version }

// Encrypted returns a T whose producers and workers use TLS, on a cluster that was booted with Spec.TLS.
func Encrypted(t *lab.T) *lab.T {
	secured, ok := attempt.Env(t).Cluster.(cluster.WithTLS)
	if !ok || secured.Encrypted().TLS == nil {
		t.Must(errors.New("broker.Encrypted needs a cluster that was booted with Spec.TLS"))
	}
	return (*lab.T)((*attempt.Attempt)(t).With(attempt.Env(t).Through(secured.Encrypted())))
}

// CPU is the processor time that the nodes of a booted cluster have used so far.
func CPU(t *lab.T) time.Duration {
	nodes, err := attempt.Env(t).Cluster.Nodes(t.Context())
	t.Must(err)
	var seconds float64
	for _, n := range nodes {
		if n.PID == 0 {
			t.Must(errors.New("broker.CPU needs a cluster from broker.Boot, with every node running"))
		}
		times, err := (&process.Process{Pid: int32(n.PID)}).TimesWithContext(t.Context())
		t.Must(err)
		seconds += times.User + times.System
	}
	return time.Duration(seconds * float64(time.Second))
}

// Bootstrap is the addresses for a client of your own. From a T that a network.Link gave, they lead through that link.
func Bootstrap(t *lab.T) []string { return slices.Clone(attempt.Env(t).Route().Bootstrap) }

// UsesZooKeeper says whether the cluster keeps its metadata there, and not in a KRaft quorum.
func UsesZooKeeper(t *lab.T) bool { return attempt.Env(t).UsesZooKeeper() }
