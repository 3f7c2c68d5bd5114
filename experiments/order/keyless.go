package order

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var keyless = &lab.Experiment{
	Name:  "order/keyless",
	Claim: "Records with no key stick to one partition for a burst, and spread evenly only over a long run.",
	Method: "With the library's default partitioner and 3 partitions, send 10 bursts of 50 small records with distinct keys as the control, and the same with " +
		"no key. Then send 1,600 keyless records of 16 kB, four at a time. franz-go moves on after 64 kB, and librdkafka after 10 ms.",
	Takes:  10 * time.Second,
	Writes: lab.Writes{Topics: 1, Partitions: 3, Bytes: 26_300_000},
	Run:    runKeyless,
	Judge:  judgeKeyless,
	Labels: map[string]string{"changes": "changes of partition within a burst", "long_run_shares": "records on each partition, over a long run"},
}

const (
	bursts, burstLength = 10, 50
	longRun             = 1600
)

func runKeyless(t *lab.T) {
	if !t.ClientHas(client.StickyPartitioner) {
		t.Skip("%s has no sticky partitioner", t.Client())
	}
	events := topic.Create(t, topic.Spec{Partitions: 3})
	producer := load.NewProducer(t, events, client.Producer{Partitioner: client.LibraryDefault, Linger: 10 * time.Millisecond})

	// The control goes first, so that every partition has acknowledged a record. Until librdkafka
	// has handed a partition to its leader's thread, it draws anew for each keyless record.
	t.Step("send bursts, with keys and without")
	producer.Send(t.Case("keyed"), load.Spec{Count: bursts * burstLength, Window: burstLength, Key: load.Numbered("k")})
	producer.Send(t.Case("keyless"), load.Spec{Count: bursts * burstLength, Window: burstLength})

	t.Step("send a long run without keys")
	producer.Send(t.Case("long"), load.Spec{Count: longRun, Size: 16 << 10, Window: 4})
}

func judgeKeyless(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 2*bursts*burstLength+longRun)

	// A burst may begin on another partition than the last, and straddle one more change.
	const mostChanges = 2 * bursts
	stuck, keyed := partitionChanges(e.Case("keyless")), partitionChanges(e.Case("keyed"))
	v.ExpectThat("keyless_changes", stuck <= mostChanges, "at most 2 for each burst", stuck)
	v.Count("keyless_changes", stuck)
	v.ExpectAtLeast("keyed_changes", keyed, bursts*burstLength/2)

	// Of 400 random draws, a partition gets a third, give or take 7% of that.
	shares, even := recordsByPartition(e.Case("long")), true
	for p := range int32(3) {
		even = even && longRun/6 <= shares[p] && shares[p] <= longRun/2
	}
	v.ExpectThat("long_run_shares", even, "each within half of a third", []int{shares[0], shares[1], shares[2]})
}

// partitionChanges is how many records went to another partition than the one sent before them.
func partitionChanges(e *check.Evidence) int {
	partitions := map[int64]int32{}
	for send := range e.Events(history.Send) {
		partitions[send.ID] = send.Partition
	}
	changes := 0
	for id, partition := range partitions {
		if before, sent := partitions[id-1]; sent && before != partition {
			changes++
		}
	}
	return changes
}
