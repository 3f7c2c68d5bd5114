package order

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var partitioners = &lab.Experiment{
	Name:  "order/partitioners",
	Claim: "With their defaults, franz-go and librdkafka put most keys on different partitions; partitioner=murmur2_random makes them agree.",
	Method: "Send key-0 to key-9999 to 12 partitions through franz-go's default partitioner, librdkafka's default, and " +
		"librdkafka's murmur2_random. Then send each 100 records with an empty key and 100 with none.",
	Cure:   []lab.Remedy{onePartitioner},
	Core:   true,
	Takes:  6 * time.Second,
	Needs:  lab.Needs{BothClients: true},
	Writes: lab.Writes{Topics: 1, Partitions: 12, Bytes: 5_400_000},
	Run:    runPartitioners,
	Judge:  judgePartitioners,
	Labels: map[string]string{
		"mismatches": "keys that the libraries place differently", "nil_key": "where a nil key goes", "empty_key": "where an empty key goes",
	},
}

const (
	comparedKeys = 10_000
	oddRecords   = 100
)

type partitionerCase struct {
	name, library string
	partitioner   client.Partitioner
	// hashesEmptyKey is whether an empty key counts as a key, as it does in Java.
	hashesEmptyKey bool
}

var (
	franzDefault      = partitionerCase{"franz_go", "franz-go", client.LibraryDefault, true}
	librdkafkaDefault = partitionerCase{"librdkafka", "librdkafka", client.LibraryDefault, false}
	librdkafkaMurmur2 = partitionerCase{"librdkafka_murmur2", "librdkafka", client.Murmur2, true}
	partitionerCases  = []partitionerCase{franzDefault, librdkafkaDefault, librdkafkaMurmur2}
)

func runPartitioners(t *lab.T) {
	shared := topic.Create(t, topic.Spec{Partitions: 12})
	for _, c := range partitionerCases {
		t.Step("send through %s, partitioner %s", c.library, c.partitioner)
		keyed, odd := t.Case(c.name), t.Case(c.name+"_odd")
		producer := load.NewProducerOf(keyed, c.library, shared, client.Producer{Partitioner: c.partitioner, Linger: 5 * time.Millisecond})
		producer.Send(keyed, load.Spec{Count: comparedKeys, Key: load.Numbered("key-")})

		// Unhashed records stick to a partition: for 10 ms in librdkafka, and for
		// 64 kB in franz-go. These are slow and large enough to move on many times.
		producer.Send(odd, load.Spec{Count: oddRecords, Size: 8192, Window: 5})
		producer.Send(odd, load.Spec{Count: oddRecords, Size: 8192, Window: 5, Key: load.Cycle("")})
	}
}

func judgePartitioners(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, len(partitionerCases)*(comparedKeys+2*oddRecords))

	franz := check.Placement(e.Case(franzDefault.name))
	v.Expect("default_mismatches", franz.Mismatches(check.Placement(e.Case(librdkafkaDefault.name))), 9144)
	v.Expect("murmur2_mismatches", franz.Mismatches(check.Placement(e.Case(librdkafkaMurmur2.name))), 0)

	for _, c := range partitionerCases {
		odd := check.Placement(e.Case(c.name + "_odd"))
		v.Expect(c.name+"_nil_key", fixedOrSpread(odd.OfKeyless()), "spread")
		if c.hashesEmptyKey {
			v.Expect(c.name+"_empty_key", fixedOrSpread(odd.Of("")), 9) // murmur2 of no bytes, modulo 12.
		} else {
			v.Expect(c.name+"_empty_key", fixedOrSpread(odd.Of("")), "spread")
		}
	}
}

// fixedOrSpread is the one partition that took all the records, or else a word.
func fixedOrSpread(partitions []int32) any {
	switch len(partitions) {
	case 0:
		return "nowhere"
	case 1:
		return partitions[0]
	default:
		return "spread"
	}
}
