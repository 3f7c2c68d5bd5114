package scenario

import (
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/base/yamlfile"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
)

// Hunt is what a round of `kafkalab hunt` needs beyond a scenario's faults, topic and acks.
type Hunt struct {
	Workload Workload
	// Client is a value of --client.
	Client   string
	Assignor client.Assignor
	// Rounds is how many a replay runs before it gives up.
	Rounds int

	// These are empty unless the finding was on a bundled Apache Kafka.
	Kafka     string
	Topology  cluster.Topology
	Timers    cluster.Timers
	BrokerSet map[string]string
}

const (
	// Settling is how long a round that was drawn or shrunk goes on after its last fault.
	Settling = time.Second
	// Step is what the times of such a round are rounded to.
	Step = 10 * time.Millisecond
)

// Workload is what a hunt's clients do.
type Workload string

// The workloads.
const (
	Queue        Workload = "queue"
	Transactions Workload = "transactions"
)

const (
	huntInstances = 3
	// mostRounds bounds a replay.
	mostRounds = 100
	// longestRound keeps a round's history small enough to judge in memory.
	longestRound = 5 * time.Minute
)

// Huntable is false for the faults that leave a cluster or a topic changed for the next round, and for those that come in turns.
func Huntable(k *faults.Kind) bool {
	changing := []*faults.Kind{faults.AddPartitions, faults.AddBroker, faults.RemoveBroker, faults.Finalize}
	return k.Inject != nil && !k.InTurn && !slices.Contains(changing, k)
}

func (s *Scenario) readHunt(e yamlfile.Entry) error {
	s.Hunt = &Hunt{Workload: Queue, Rounds: 1}
	return s.read(e.Value, "hunt.", s.huntFields())
}

func (s *Scenario) huntFields() fields {
	h := s.Hunt
	return fields{
		"workload": scalar(&h.Workload, oneOf(Queue, Transactions)),
		"client":   verbatim(&h.Client),
		"assignor": scalar(&h.Assignor, oneOf(client.Range, client.RoundRobin, client.CooperativeSticky, client.Uniform)),
		"rounds":   scalar(&h.Rounds, wholeBetween(1, mostRounds)),
		"kafka": scalar(&h.Kafka, func(text string) (string, error) {
			if err := cluster.CheckVersion(text); err != nil {
				return "", bad("%v", err)
			}
			return text, nil
		}),
		"topology":   scalar(&h.Topology, oneOf(cluster.Combined, cluster.Split)),
		"timers":     scalar(&h.Timers, oneOf(cluster.Fast, cluster.Stock)),
		"broker_set": s.settings(&h.BrokerSet, strings.ToLower),
	}
}

func (s *Scenario) checkHunt() error {
	if s.Hunt == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.places)) {
		ofLoad := strings.HasPrefix(key, "load.") && !slices.Contains([]string{"load.acks", "load.idempotence", "load.linger"}, key)
		if ofLoad || slices.Contains([]string{"app", "inputs", "expect", "drain"}, key) {
			return s.errorAt(key, "a hunt has its own clients and its own judge, so it takes no %s; leave it out", key)
		}
	}
	switch {
	case s.Duration > longestRound:
		return s.errorAt("duration", "a hunt's round may last %v at most; lower the duration, and raise hunt.rounds", longestRound)
	case s.Hunt.Workload == Transactions && !s.Load.Idempotent():
		return s.errorAt("hunt.workload", "transactions need acks=all and idempotence; use the workload queue")
	}
	return nil
}
