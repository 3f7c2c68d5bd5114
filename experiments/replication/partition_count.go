package replication

import (
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var partitionCount = &lab.Experiment{
	Name:  "replication/partition-count",
	Claim: "The same keyed load arrives whole on 1 or 1,000 partitions, but in ever smaller batches. On the fewest and the most, it stays whole while a leader shuts down.",
	Method: "On 1, 10, 100 and 1,000 partitions with 3 replicas, after a warm-up: 5,000 keyed records at once, for the rate and the batch size, and 500 at " +
		"500 a second, for latency. On the fewest and the most, a leader then gets SIGTERM under load, and the slowest send is the failover. " +
		"The partitions needed are the wanted rate over that of one partition; slow consumers may need more.",
	Params: []lab.Param{
		{Name: "partitions", Meaning: "the most partitions", Default: 1000, Min: 300, Max: 4000},
		{Name: "rate", Meaning: "the records a second to find a partition count for", Default: 1_000_000, Min: 1, Max: 1_000_000_000},
	},
	Takes:    45 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Idempotence: true, Quiet: true, Faults: []lab.Fault{lab.Stop}},
	Writes:   lab.Writes{Topics: 4, Partitions: 1111, Bytes: 12_000_000},
	Run:      runPartitionCount,
	Judge:    judgePartitionCount,
	Revision: 2,
	Labels: map[string]string{
		"batch_10": "records in a batch, on 10 partitions", "batch_100": "records in a batch, on 100 partitions",
		"batch_300": "records in a batch, on 300 partitions", "batch_1000": "records in a batch, on 1000 partitions",
	},
}

const (
	burst = 5000
	// afterStop is how many sends must end once a leader has stopped.
	afterStop = 20
)

func partitionCounts(most int) []int { return []int{1, 10, 100, most} }

func phase(name string, partitions int) string { return fmt.Sprint(name, "_", partitions) }

// onePerPartition is the first record of a keyed load for each partition that the load reaches.
//
// A producer must have these acknowledged before it sends more. While the followers are still making so many logs,
// a leader may refuse a batch for too few replicas. If that was the producer's first, the next one takes its place,
// and the first can never be written (KAFKA-15591).
func onePerPartition(keyed load.Spec, partitions int) load.Spec {
	murmur2, reached := kgo.StickyKeyPartitioner(nil).ForTopic(""), map[int]bool{}
	var keys []string
	for i := range keyed.Count {
		if p := murmur2.Partition(&kgo.Record{Key: []byte(keyed.Key(i))}, partitions); !reached[p] {
			reached[p], keys = true, append(keys, keyed.Key(i))
		}
	}
	return load.Spec{Count: len(keys), Size: keyed.Size, Key: load.Cycle(keys...)}
}

func runPartitionCount(t *lab.T) {
	keyed := load.Spec{Count: burst, Size: recordSize, Key: load.Numbered("k")}
	counts := partitionCounts(t.Param("partitions"))
	for _, n := range counts {
		t.Step("load %d partitions", n)
		events := topic.Create(t, topic.Spec{Partitions: n, Replicas: replicas, Wishes: map[string]string{"min.insync.replicas": "2"}})
		producer := load.NewProducer(t, events, client.Producer{Linger: linger})
		producer.Send(t.Case(phase("first", n)), onePerPartition(keyed, n))
		producer.Send(t.Case("warm-up"), keyed)
		producer.Send(t.Case(phase("rate", n)), keyed)
		topic.Weigh(t.Case(phase("rate", n)), events)
		producer.Send(t, load.Spec{Count: 500, Size: recordSize, Key: keyed.Key, Every: 2 * time.Millisecond, Histogram: phase("send", n)})

		if n != counts[0] && n != counts[len(counts)-1] {
			topic.Read(t, events, "final")
			continue
		}
		t.Step("stop a leader of %d partitions", n)
		leader := fault.Broker(topic.Leaders(t, events)[0])
		stream := producer.Start(t.Case(phase("failover", n)), steadily(""))
		fault.Stop(t, leader)
		t.Within("sends go on", stream.MoreEnded(afterStop))
		stream.Stop()
		topic.Read(t, events, "final")
		if n == counts[0] {
			fault.Start(t, leader)
			t.Reach("the cluster is whole again", fault.Healed)
		}
	}
}

func judgePartitionCount(e *check.Evidence, v *check.Verdict) {
	v.Expect("errors", check.Sends(e).Failed(), 0)
	expectIntact(e, v)

	counts, perBatch := partitionCounts(e.Param("partitions")), map[int]float64{}
	for _, n := range counts {
		sends, latency := check.Sends(e.Case(phase("rate", n))), e.Latency(phase("send", n))
		v.Given(fmt.Sprintf("records sent at once to %d", n), sends.Total(), burst)
		// The log has the warm-up too, and a batch for each first record.
		batches := e.Case(phase("rate", n)).Measure("batches") - float64(check.Sends(e.Case(phase("first", n))).Total())
		perBatch[n] = 2 * burst / max(batches, 1)
		v.Metric(phase("batch", n), check.Metric{Value: perBatch[n], Unit: "records", Better: "higher"})
		v.Rate(phase("rate", n), sends.Rate())
		v.Duration(phase("p50", n), latency.Percentile(50))
		v.Duration(phase("p99", n), latency.Percentile(99))
	}
	for i, n := range counts[1:] {
		fewer := perBatch[counts[i]]
		v.ExpectThat(phase("batch", n), perBatch[n] < fewer, fmt.Sprintf("fewer than the %.0f records on %d", fewer, counts[i]), perBatch[n])
	}
	most := counts[len(counts)-1]
	v.Given("leaders stopped", countFaults(e, lab.Stop), 2)
	for _, n := range []int{counts[0], most} {
		failover := check.Sends(e.Case(phase("failover", n)))
		v.GivenAtLeast(fmt.Sprintf("sends while a leader of %d stopped", n), failover.Total(), afterStop)
		v.Duration(phase("failover", n), failover.Slowest)
	}
	v.ExpectThat("records in a batch, on the most partitions", perBatch[most] < perBatch[1]/2, fmt.Sprintf("less than half of %.0f", perBatch[1]), perBatch[most])
	v.Count("partitions_needed", int(math.Ceil(float64(e.Param("rate"))/max(check.Sends(e.Case(phase("rate", 1))).Rate(), 1))))
}
