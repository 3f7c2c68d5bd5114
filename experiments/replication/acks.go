package replication

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var acks = &lab.Experiment{
	Name:  "replication/acks",
	Claim: "acks=all is slower than acks=1 by a round of replication. With a 5 ms linger, that round is a much smaller share of each send.",
	Method: "For acks=1 and acks=all, each with linger 5 ms and linger 0: 50 sends to warm up, then 500 sends of 200 bytes, each awaited. " +
		"The four producers alternate after every record, so that the machine's noise falls on all alike. None is idempotent, as acks=1 cannot be. " +
		"The settings are compared by the ratio of their 10th percentiles, which other work on the machine hardly moves. " +
		"With no linger, they are also compared in each of ten turns of 50 sends. The linger must halve the ratio's excess over 1.",
	Core:     true,
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Quiet: true, TakesTurns: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 440_000},
	Run:      runAcks,
	Judge:    judgeAcks,
	Revision: 2,
}

const (
	timedSends = 500
	// turn is how many successive sends of two settings are compared at a time.
	turn = 50
)

type ackSetting struct {
	acks   client.Acks
	linger time.Duration
}

func (s ackSetting) String() string {
	return fmt.Sprintf("acks_%s_linger_%d", s.acks, s.linger.Milliseconds())
}

// ackSettings is the order of the sends. The followers copy a record sent with acks=1 after its answer, and the next send
// competes with that. So one with acks=1 and no linger always follows acks=all, or it would seem as slow on a busy machine.
var ackSettings = []ackSetting{{client.AcksLeader, linger}, {client.AcksAll, linger}, {client.AcksLeader, 0}, {client.AcksAll, 0}}

func runAcks(t *lab.T) {
	t.Step("warm up")
	payments := replicatedForSpeed(t)
	producers := map[ackSetting]*load.Producer{}
	for _, s := range ackSettings {
		producers[s] = load.NewProducer(t.Case(s.String()), payments, client.Producer{Acks: s.acks, Linger: s.linger, NoIdempotence: true})
		producers[s].Send(t.Case("warm-up"), load.Spec{Count: 50, Size: recordSize, Window: 1, Ranges: true})
	}

	t.Step("time 500 awaited sends for each setting")
	order := slices.Clone(ackSettings)
	for range timedSends {
		for _, s := range order {
			producers[s].Send(t.Case(s.String()), load.Spec{Count: 1, Size: recordSize, Histogram: s.String()})
		}
		slices.Reverse(order[2:]) // The second send with no linger finds the caches warmer.
	}
	topic.Read(t, payments, "final")
}

func judgeAcks(e *check.Evidence, v *check.Verdict) {
	v.Expect("errors", check.Sends(e).Failed(), 0)
	expectIntact(e, v)

	median := map[ackSetting]time.Duration{}
	for _, s := range ackSettings {
		latency := e.Optional().Latency(s.String()) // There is none if every send failed, which is a fail.
		v.Given("sends for "+s.String(), check.Sends(e.Case(s.String())).Total(), timedSends)
		v.Given("latencies for "+s.String(), latency.Count(), check.Sends(e.Case(s.String())).Acked)
		median[s] = latency.Percentile(50)
		v.Duration(s.String()+"_p50", median[s])
		v.Duration(s.String()+"_p99", latency.Percentile(99))
	}
	lingered := min(median[ackSetting{client.AcksLeader, linger}], median[ackSetting{client.AcksAll, linger}])
	v.ExpectThat("median with linger", lingered >= linger, "at least 5ms", lingered)

	expectCost(e, v)
}

// uncontended is the percentile at which the settings are compared. Waiting for a core only ever adds time, and adds
// more to a producer that has just lingered, so on a busy machine the medians show the scheduler and not Kafka.
const uncontended = 10

func expectCost(e *check.Evidence, v *check.Verdict) {
	suffix := fmt.Sprintf(", at p%d", uncontended)
	took := func(acks client.Acks, linger time.Duration) time.Duration {
		return e.Optional().Latency(ackSetting{acks, linger}.String()).Percentile(uncontended)
	}
	cost := func(linger time.Duration) float64 {
		return float64(took(client.AcksAll, linger)) / float64(took(client.AcksLeader, linger))
	}
	// Were the two equally fast, noise would give nine turns of ten in one run of a hundred.
	slower, turns := 0, timedSends/turn
	leader, all := byTurn(e, ackSetting{client.AcksLeader, 0}), byTurn(e, ackSetting{client.AcksAll, 0})
	for i := range min(len(leader), len(all)) {
		if all[i] > leader[i] {
			slower++
		}
	}
	v.ExpectThat("turns in which all was slower, linger 0"+suffix, slower >= turns-1, fmt.Sprintf("at least %d of %d", turns-1, turns), slower)
	v.ExpectThat("all against 1, linger 0"+suffix, cost(0) > 1, "more than 1x", fmt.Sprintf("%.2fx", cost(0)))
	hidden := 1 + (cost(0)-1)/2
	// By arithmetic, a linger halves the ratio's excess only if it is longer than a round trip. A distant broker or a starved machine is not to blame.
	if trip := took(client.AcksLeader, 0); cost(linger) >= hidden {
		v.GivenThat("a send with acks=1 and no linger"+suffix, trip < linger/2, fmt.Sprintf("less than %v, or the linger is too short to hide anything", linger/2), trip)
	}
	v.ExpectThat("all against 1, linger 5 ms"+suffix, cost(linger) < hidden, fmt.Sprintf("less than %.2fx", hidden), fmt.Sprintf("%.2fx", cost(linger)))
}

// byTurn is that percentile of each turn's sends.
func byTurn(e *check.Evidence, s ackSetting) (turns []time.Duration) {
	var took []time.Duration
	for send := range e.Case(s.String()).Events(history.Send) {
		took = append(took, send.Took())
	}
	for sends := range slices.Chunk(took, turn) {
		slices.Sort(sends)
		turns = append(turns, sends[len(sends)*uncontended/100])
	}
	return turns
}
